#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// Each job's critical path, a row for each segment.
void write_path_csv(std::ostream& out, std::span<const Report> reports);
void write_bottlenecks_csv(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
