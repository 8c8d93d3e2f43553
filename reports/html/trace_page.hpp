#pragma once

#include <cstddef>
#include <iosfwd>
#include <span>

#include "reports/document/document.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// Each trace's findings, timeline, latency tails and tables, in under 10 MB however many ops they have.
void write_trace_page(std::ostream& out, std::span<const Report> reports);

// The page's timeline, with as many ops as fit in about `bytes`, those nearest to the worst waits first. It
// says what it left out.
Section timeline_section(const Explanation& explanation, std::size_t bytes);

}  // namespace gpuwait
