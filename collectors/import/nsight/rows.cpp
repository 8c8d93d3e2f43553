#include "collectors/import/nsight/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "trace/invariants.hpp"

namespace gpuwait::importing {

Rows::Rows(const SQLite::Database& database, std::string table,
           std::initializer_list<std::string_view> columns)
    : table_(std::move(table)), allowance_(database) {
  if (!has_table(database, table_)) return;
  std::string list;
  SQLite::Statement layout(database, fmt::format("PRAGMA table_xinfo({})", table_));
  while (layout.executeStep()) {
    if (layout.getColumn("hidden").getInt() != 0) {
      throw Defect(fmt::format("table {} has a computed column", table_));
    }
    const auto* wanted = std::ranges::find(columns, std::string_view(layout.getColumn("name").getText()));
    if (wanted == columns.end()) continue;
    present_.push_back(*wanted);
    list += fmt::format("\"{}\", ", *wanted);
  }
  select_.emplace(database, fmt::format("SELECT {}rowid FROM {} NOT INDEXED", list, table_));
}

bool Rows::next() {
  if (!select_ || !select_->executeStep()) return false;
  // Damaged pages can lead to the same rows over and over.
  const Number before =
      std::exchange(rowid_, select_->getColumn(static_cast<int>(present_.size())).getInt64());
  if (rowid_ <= before) throw Defect(fmt::format("the rows of {} are out of order", table_));
  return true;
}

std::optional<int> Rows::place_of(std::string_view column) const {
  const auto found = std::ranges::find(present_, column);
  return found == present_.end() ? std::nullopt : std::optional(static_cast<int>(found - present_.begin()));
}

Number Rows::number(std::string_view column) const {
  const std::optional<int> place = place_of(column);
  if (!place) return std::nullopt;
  const SQLite::Column value = select_->getColumn(*place);
  if (value.isInteger()) return value.getInt64();
  if (value.isNull()) return std::nullopt;
  throw Defect(fmt::format("{}.{} holds something other than an integer", table_, column));
}

std::string_view Rows::text(std::string_view column) const {
  const std::optional<int> place = place_of(column);
  const std::string_view text = place ? select_->getColumn(*place).getText() : "";
  allowance_.spend(text.size());
  return text;
}

void Rows::require(std::string_view column) const {
  if (!place_of(column)) throw Defect(fmt::format("table {} has no column {}", table_, column));
}

std::optional<Interval> interval_of(const Rows& rows) {
  const Number start = rows.number("start");
  const Number end = rows.number("end");
  if (!start || !end || *end < *start || (*start == 0 && *end == 0)) return std::nullopt;
  return Interval{checked_time(*start), checked_time(*end)};
}

}  // namespace gpuwait::importing
