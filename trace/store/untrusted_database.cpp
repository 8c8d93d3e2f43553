#include "trace/store/untrusted_database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "trace/invariants.hpp"

namespace gpuwait::file {

SQLite::Database open_untrusted(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char letter : std::filesystem::absolute(path).string()) {
    uri += letter == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  // `immutable` keeps SQLite from locking the file and from reading or making journals beside it.
  SQLite::Database database(uri + "?immutable=1",
                            SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX);
  sqlite3_db_config(database.getHandle(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(database.getHandle(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  database.exec("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; BEGIN");
  return database;
}

bool has_table(const SQLite::Database& database, const std::string& table) {
  SQLite::Statement entry(database,
                          "SELECT type = 'table' AND sql LIKE 'CREATE TABLE %' FROM sqlite_schema "
                          "WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')");
  entry.bind(1, table);
  if (!entry.executeStep()) return false;
  // Reading a view or a virtual table would run code that the file supplies.
  if (entry.getColumn(0).getInt() == 0) throw Defect(fmt::format("{} is not a plain table", table));
  return true;
}

// A cell may be asked for a few times, and UTF-16 grows as UTF-8.
TextAllowance::TextAllowance(const SQLite::Database& database)
    : left_(8 * std::filesystem::file_size(sqlite3_db_filename(database.getHandle(), "main"))) {}

void TextAllowance::spend(std::size_t bytes) {
  if (bytes > left_) throw Defect("its rows hold more text than the file has bytes");
  left_ -= bytes;
}

}  // namespace gpuwait::file
