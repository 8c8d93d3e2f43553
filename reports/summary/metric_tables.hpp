#pragma once

#include <vector>

#include "reports/document/table.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// The main figures, laid out so that a sweep reads down a column: by task, then for the whole GPU.
std::vector<TextTable> main_tables(const Numbering& numbers);

// Every row of the summary, one to a line.
std::vector<TextTable> full_tables(const Numbering& numbers);

}  // namespace gpuwait
