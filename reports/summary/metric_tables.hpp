#pragma once

#include <vector>

#include "reports/document/table.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// The one table that bears most on the answer: a program's busiest kernels, or the metric that a scenario
// asks about. It is a list since there may be none, and a sweep of many parameters needs a list of its points
// too.
std::vector<TextTable> lead_table(const Numbering& numbers);

// A web page has room for longer names and more columns.
enum class Medium : bool { terminal, web_page };

// The main figures, laid out so that a sweep reads down a column: by task, then for the whole GPU.
std::vector<TextTable> main_tables(const Numbering& numbers, Medium medium = Medium::terminal);

// Every row of the summary, one to a line.
std::vector<TextTable> full_tables(const Numbering& numbers);

}  // namespace gpuwait
