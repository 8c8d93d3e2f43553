#include "tests/fuzz/mutations.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace gpuwait::test {
namespace {

// Near the old value, near zero or near a power of two.
std::int64_t another_number(std::int64_t old, std::minstd_rand& random) {
  const std::uint64_t power = std::uint64_t{1} << random() % 64;
  const auto near = static_cast<std::uint64_t>(old);
  const std::array<std::uint64_t, 7> choices{0,      near, near + power % 9999, near - power % 9999, power,
                                             -power, power};
  return static_cast<std::int64_t>(choices.at(random() % choices.size()) + random() % 3 - 1);
}

std::string mutated(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + 16);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

// Of the first column. Throws std::out_of_range if there is no row.
std::string any_of(const SQLite::Database& database, const std::string& query, std::minstd_rand& random) {
  std::vector<std::string> values;
  SQLite::Statement rows(database, query + " LIMIT 1000");
  while (rows.executeStep()) values.push_back(rows.getColumn(0).getString());
  return values.at(random() % std::max<std::size_t>(values.size(), 1));
}

void change_a_row(SQLite::Database& database, std::minstd_rand& random) {
  const std::string table = any_of(database, "SELECT name FROM sqlite_schema WHERE type = 'table'", random);
  const std::string row = any_of(database, "SELECT rowid FROM " + table, random);
  const std::string columns = fmt::format("SELECT name FROM pragma_table_info('{}') WHERE NOT pk", table);
  const std::string column = any_of(database, columns, random);
  const unsigned kind = random() % 16;
  if (kind == 0) {
    database.exec(fmt::format("DELETE FROM {} WHERE rowid = {}", table, row));
    return;
  }
  if (kind <= 2) {
    const std::string all = database.execAndGet("SELECT group_concat(name) FROM (" + columns + ")");
    database.exec(
        fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {0} WHERE rowid = {2}", table, all, row));
    return;
  }
  const SQLite::Column old =
      database.execAndGet(fmt::format("SELECT {} FROM {} WHERE rowid = {}", column, table, row));
  SQLite::Statement update(database, fmt::format("UPDATE {} SET {} = ? WHERE rowid {} {}", table, column,
                                                 random() % 4 == 0 ? ">=" : "=", row));
  if (kind == 3) {
    update.bind(1);
  } else if (old.isText()) {
    update.bind(1, kind < 8 ? with_a_number_changed(old.getString(), random) : mutated(old.getString()));
  } else if (old.isBlob()) {
    const std::string blob = mutated(old.getString());
    update.bind(1, blob.data(), static_cast<int>(blob.size()));
  } else {
    update.bind(1, another_number(old.getInt64(), random));
  }
  update.exec();
}

}  // namespace

std::string with_a_row_changed(std::string database, std::minstd_rand& random) {
  auto size = static_cast<sqlite3_int64>(database.size());
  database.resize(database.size() + 16384);
  auto* const bytes = reinterpret_cast<unsigned char*>(database.data());
  try {
    SQLite::Database open(":memory:", SQLite::OPEN_READWRITE);
    sqlite3_deserialize(open.getHandle(), "main", bytes, size, std::ssize(database), 0);
    change_a_row(open, random);
    sqlite3_serialize(open.getHandle(), "main", &size, SQLITE_SERIALIZE_NOCOPY);
  } catch (const std::exception&) {
    return {};
  }
  database.resize(size);
  return database;
}

std::string with_a_number_changed(std::string text, std::minstd_rand& random) {
  constexpr const char* digits = "0123456789";
  const std::size_t start = text.find_first_of(digits, random() % (text.size() + 1));
  if (start == std::string::npos) return text;
  const std::int64_t old = std::strtoll(&text[start], nullptr, 10);
  return text.replace(start, text.find_first_not_of(digits, start) - start,
                      std::to_string(another_number(old, random)));
}

}  // namespace gpuwait::test
