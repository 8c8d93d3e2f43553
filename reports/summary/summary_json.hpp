#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// One document, {"traces": [...]}, however many reports there are. docs/output.md lists its fields.
void print_summary_json(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
