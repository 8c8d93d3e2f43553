#pragma once

#include <span>
#include <vector>

#include "cli/commands.hpp"
#include "reports/report.hpp"

namespace gpuwait {

std::vector<Report> open_reports(const TraceArguments& arguments);

// To standard error, for output that has no place for them.
void print_warnings(std::span<const Report> reports);

}  // namespace gpuwait
