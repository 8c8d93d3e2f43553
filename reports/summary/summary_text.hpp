#pragma once

#include <string>
#include <vector>

#include "reports/document/document.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// One trace's report for people to read.
std::vector<Section> summary_sections(const Numbering& numbers, bool every_row);

// The parts of it that the web page shows too.
std::vector<std::string> provenance_lines(const Report& report);
std::vector<std::string> table_key(const Report& report);
std::vector<std::string> verdict_lines(const Report& report);

}  // namespace gpuwait
