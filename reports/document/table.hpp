#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "reports/format.hpp"

namespace gpuwait {

// A row with fewer cells than the header is filled with empty ones.
struct TextTable {
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

// Aligned columns, CSV, or a JSON array with an object of strings for each row.
void print_table(std::ostream& out, const TextTable& table, Format format);

}  // namespace gpuwait
