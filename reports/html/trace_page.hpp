#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// Each trace's answer, jobs, timeline, findings, latency tails and tables, in under 10 MB however many ops
// they have.
void write_trace_page(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
