#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collectors/import/profiler_values.hpp"
#include "trace/store/untrusted_database.hpp"

namespace gpuwait::importing {

using file::has_table;

// Some columns of one table of an export. A table that this version lacks has no rows, and a column that it
// lacks is NULL. A value of the wrong type is a Defect.
class Rows {
 public:
  Rows(const SQLite::Database& database, std::string table, std::initializer_list<std::string_view> columns);

  bool next();

  // Only the columns given to the constructor can be asked for.
  [[nodiscard]] Number number(std::string_view column) const;
  // Empty for NULL. Valid until next().
  [[nodiscard]] std::string_view text(std::string_view column) const;

  // Throws Defect if the table has no such column. For those without which a row means nothing.
  void require(std::string_view column) const;

 private:
  [[nodiscard]] std::optional<int> place_of(std::string_view column) const;

  std::string table_;
  std::vector<std::string_view> present_;
  std::optional<SQLite::Statement> select_;  // the columns that are present, then the rowid
  Number rowid_;
  mutable file::TextAllowance allowance_;
};

// From the columns start and end.
// Absent for what had not ended when the recording did, and for CUPTI's zeros where it could take no times.
std::optional<Interval> interval_of(const Rows& rows);

}  // namespace gpuwait::importing
