#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "reports/numbering.hpp"

namespace gpuwait {

// One trace's report for people to read.
void print_summary_text(std::ostream& out, const Numbering& numbers, bool every_row);

// Its parts that the page shares: what was recorded, where and how; what the tables' signs mean; the
// verdicts.
std::vector<std::string> provenance_lines(const Report& report);
std::vector<std::string> table_key(const Report& report);
std::vector<std::string> verdict_lines(const Report& report);

}  // namespace gpuwait
