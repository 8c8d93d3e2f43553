#pragma once

#include <span>
#include <vector>

#include "cli/commands.hpp"
#include "reports/format.hpp"

namespace gpuwait {

// Which recorded programs of one host become one trace.
enum class Merge : bool { all, simultaneous };

std::vector<Report> open_reports(const TraceArguments& arguments, Merge merge = Merge::all);

// Throws an InputError unless each range is in some trace.
void require_ranges(std::span<const std::string> ranges, std::span<const Report> reports);

// To standard error, for output that has no place for them.
void print_warnings(std::span<const Report> reports);

}  // namespace gpuwait
