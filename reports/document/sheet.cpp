#include "reports/document/sheet.hpp"

#include <algorithm>
#include <utility>

#include "reports/document/glossary.hpp"

namespace gpuwait {
namespace {

using Columns = std::vector<const SheetColumn*>;

Columns extended(Columns columns, const ColumnGroup& group) {
  for (const SheetColumn& column : group) {
    bool repeats = false;
    for (const SheetColumn* earlier : columns) {
      if (earlier->header == column.header) repeats = earlier->cells == column.cells;
    }
    const bool empty =
        std::ranges::all_of(column.cells, [](const std::string& cell) { return cell.empty(); });
    if (!repeats && !empty) columns.push_back(&column);
  }
  return columns;
}

std::size_t total_width(const Columns& columns) {
  std::size_t total = 0;
  for (const SheetColumn* column : columns) total += width_of(*column);
  return total;
}

TextTable table_of(const std::string& caption, const Columns& keys, const Columns& values) {
  Columns columns = keys;
  columns.insert(columns.end(), values.begin(), values.end());
  TextTable table{.caption = caption};
  for (const SheetColumn* column : columns) {
    table.header.push_back(column->header);
    if (!column->metric) continue;
    std::pair<std::string, std::string> term(info(*column->metric).name, meaning_of(*column->metric));
    if (std::ranges::count(table.terms, term) == 0) table.terms.push_back(std::move(term));
  }
  for (std::size_t row = 0; row < values.front()->cells.size(); ++row) {
    if (std::ranges::all_of(values, [row](const SheetColumn* column) { return column->cells[row].empty(); }))
      continue;
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const SheetColumn* column : columns)
      cells.push_back(column->cells[row].empty() ? "-" : column->cells[row]);
  }
  return table;
}

}  // namespace

std::size_t width_of(const SheetColumn& column) {
  std::size_t width = display_width(column.header);
  for (const std::string& cell : column.cells) width = std::max(width, display_width(cell));
  return width + 2;
}

std::vector<TextTable> fit_to_page(const Sheet& sheet, std::size_t width) {
  const Columns keys = extended({}, sheet.keys);
  std::vector<TextTable> tables;
  Columns values;
  for (const ColumnGroup& group : sheet.groups) {
    Columns wider = extended(values, group);
    if (!values.empty() && wider.size() > values.size() &&
        total_width(keys) + total_width(wider) > width + 2) {
      tables.push_back(table_of(sheet.caption, keys, values));
      wider = extended({}, group);
    }
    values = std::move(wider);
  }
  if (!values.empty()) tables.push_back(table_of(sheet.caption, keys, values));
  return tables;
}

}  // namespace gpuwait
