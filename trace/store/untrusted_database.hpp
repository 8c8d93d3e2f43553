#pragma once

#include <SQLiteCpp/Database.h>

#include <cstdint>
#include <filesystem>
#include <string>

namespace gpuwait::file {

// Read-only, with no locks and no journals, and with the file's own SQL switched off.
SQLite::Database open_untrusted(const std::filesystem::path& path);

// Throws a Defect if something other than a plain table has that name.
bool has_table(const SQLite::Database& database, const std::string& table);

// Rows of a damaged file can share their pages, and so hold far more text than the file has bytes.
class TextAllowance {
 public:
  explicit TextAllowance(const SQLite::Database& database);

  // Throws a Defect once one table has yielded more than a sound file could.
  void spend(std::size_t bytes);

 private:
  std::uintmax_t left_;
};

}  // namespace gpuwait::file
