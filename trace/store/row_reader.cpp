#include "trace/store/row_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "trace/invariants.hpp"

namespace gpuwait::file {
namespace {

// Reading a view, a virtual table, a generated column or a default would run code that the file supplies.
std::string select_from_plain_table(const SQLite::Database& database, const std::string& table) {
  if (!has_table(database, table)) throw Defect(fmt::format("it has no table {}", table));

  SQLite::Statement columns(database, fmt::format("PRAGMA table_xinfo({})", table));
  while (columns.executeStep()) {
    if (columns.getColumn("hidden").getInt() != 0 || !columns.isColumnNull("dflt_value")) {
      throw Defect(fmt::format("table {} has a computed column", table));
    }
  }
  return fmt::format("SELECT rowid, * FROM {} NOT INDEXED", table);
}

}  // namespace

RowReader::RowReader(OpenFile& file, std::string table)
    : database_(&file.database),
      table_(std::move(table)),
      select_(file.database, select_from_plain_table(file.database, table_)),
      checksum_(&file.checksums[table_]),
      allowance_(file.database) {}

bool RowReader::next() {
  if (!select_.executeStep()) return false;
  column_ = 0;
  const std::int64_t before = std::exchange(rowid_, select_.getColumn(0).getInt64());
  // Damaged pages can lead to the same rows over and over.
  if (rowid_ <= before) fail("is out of order");
  return true;
}

std::size_t RowReader::rows_to_expect() const {
  const auto ask = [&](const std::string& query) {
    SQLite::Statement statement(*database_, query);
    return statement.executeStep() ? statement.getColumn(0).getInt64() : 0;
  };
  constexpr std::int64_t shortest_row = 16;
  const std::int64_t room = ask("PRAGMA page_count") * ask("PRAGMA page_size") / shortest_row;
  return std::clamp<std::int64_t>(ask(fmt::format("SELECT max(rowid) FROM {} NOT INDEXED", table_)), 0, room);
}

void RowReader::expect_position(std::size_t rows_before) const {
  if (std::cmp_not_equal(rowid_, rows_before + 1)) {
    throw Defect(fmt::format("table {}: row {} is missing", table_, rows_before + 1));
  }
}

void RowReader::fail(std::string_view problem) const {
  throw Defect(
      fmt::format("table {}, row {}: {} {}", table_, rowid_, select_.getColumnName(column_), problem));
}

bool RowReader::skip_null(const SQLite::Column& cell) const {
  if (!cell.isNull()) return false;
  checksum_->add_null();
  return true;
}

void RowReader::convert(const SQLite::Column& cell, bool& field) const {
  std::int64_t number = 0;
  convert(cell, number);
  if (number != 0 && number != 1) fail("is neither 0 nor 1");
  field = number == 1;
}

void RowReader::convert(const SQLite::Column& cell, double& field) const {
  if (!cell.isFloat()) fail("is not a real number");
  field = cell.getDouble();
  checksum_->add(std::bit_cast<std::int64_t>(field + 0.0));
}

void RowReader::convert(const SQLite::Column& cell, Nanos& field) const {
  Nanos::rep count = 0;
  convert(cell, count);
  field = Nanos{count};
  // Any difference of two times passes, and adding it to a third cannot overflow.
  if (field < -2 * time_limit || field > 2 * time_limit) fail("is out of range");
}

void RowReader::convert(const SQLite::Column& cell, Time& field) const {
  Nanos since_zero{};
  convert(cell, since_zero);
  field = Time{since_zero};
}

void RowReader::convert(const SQLite::Column& cell, std::string& field) const {
  if (!cell.isText()) fail("is not text");
  allowance_.spend(cell.getBytes());
  field = cell.getString();
  checksum_->add(field.data(), field.size());
}

void RowReader::convert(const SQLite::Column& cell, std::vector<std::uint8_t>& field) const {
  if (!cell.isBlob()) fail("is not a blob");
  const auto* bytes = static_cast<const std::uint8_t*>(cell.getBlob());
  allowance_.spend(cell.getBytes());
  field.assign(bytes, bytes + cell.getBytes());
  checksum_->add(field.data(), field.size());
}

}  // namespace gpuwait::file
