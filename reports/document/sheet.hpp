#pragma once

#include <string>
#include <vector>

#include "reports/document/table.hpp"
#include "text/printable.hpp"
#include "trace/metric.hpp"

namespace gpuwait {

struct SheetColumn {
  std::string header;
  std::vector<std::string> cells;  // one for each row of the sheet
  std::optional<Metric> metric;    // that the cells measure
};

// With the space after it.
std::size_t width_of(const SheetColumn& column);

// Columns that stay side by side.
using ColumnGroup = std::vector<SheetColumn>;

// A table that may be too wide for the page.
struct Sheet {
  ColumnGroup keys;  // they say what each row is about
  std::vector<ColumnGroup> groups;
  std::string caption;
};

// Tables that each repeat the keys and hold as many groups as fit the page. Empty rows and columns are left
// out, and so is a column that repeats the last one with the same header, such as a count of samples.
std::vector<TextTable> fit_to_page(const Sheet& sheet, std::size_t width = page_width);

}  // namespace gpuwait
