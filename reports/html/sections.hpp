#pragma once

#include <cstddef>

#include "reports/explain/explanation.hpp"
#include "reports/html/page.hpp"

// The pictures of a trace's page.
namespace gpuwait {

// Has no widget if the trace holds no latency.
Section tails_section(const Explanation& explanation);

// With as many ops as fit in about `bytes`, those nearest to the worst waits first. It says what it left out.
Section timeline_section(const Explanation& explanation, std::size_t bytes);

}  // namespace gpuwait
