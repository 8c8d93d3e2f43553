#include "trace/store/untrusted_database.hpp"

#include <fmt/core.h>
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

// A cell may be asked for a few times, and UTF-16 grows as UTF-8.
TextAllowance::TextAllowance(const SQLite::Database& database)
    : left_(8 * std::filesystem::file_size(sqlite3_db_filename(database.getHandle(), "main"))) {}

void TextAllowance::spend(std::size_t bytes) {
  if (bytes > left_) throw Defect("its rows hold more text than the file has bytes");
  left_ -= bytes;
}

}  // namespace gpuwait::file
