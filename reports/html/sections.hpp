#pragma once

#include <cstddef>

#include "reports/document/document.hpp"
#include "reports/explain/explanation.hpp"

// The pictures of a trace's page.
namespace gpuwait {

// Has no widget if the trace holds no latency.
Section tails_section(const Report& report);

// With as many ops as fit in about `bytes`, those nearest to the worst waits first. It says what it left out.
Section timeline_section(const Explanation& explanation, std::size_t bytes);

}  // namespace gpuwait
