#pragma once

#include <iosfwd>

#include "reports/numbering.hpp"

namespace gpuwait {

// One trace's report for people to read.
void print_summary_text(std::ostream& out, const Numbering& numbers, bool every_row);

}  // namespace gpuwait
