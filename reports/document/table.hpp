#pragma once

#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "reports/format.hpp"

namespace gpuwait {

// A row with fewer cells than the header is filled with empty ones.
struct TextTable {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
  // For a table of long text in a terminal: the widths of its first columns. The other cells of a row follow
  // them as paragraphs, one below the other. If this is empty, every column is as wide as its cells.
  std::vector<std::size_t> fixed_widths;
  // Only the web page shows these: what the table is about, and what the terms in its header mean.
  std::string caption;
  std::vector<std::pair<std::string, std::string>> terms;
};

// Aligned columns, CSV, or a JSON array with an object of strings for each row.
void print_table(std::ostream& out, const TextTable& table, Format format);

}  // namespace gpuwait
