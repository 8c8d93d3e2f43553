#pragma once

#include <string>
#include <vector>

#include "reports/report.hpp"

namespace gpuwait {

// In words: a paragraph on what time slicing does to a profiler's picture, then one with the figures of each
// trial that was time sliced. Empty unless contexts were seen to take turns that never overlapped.
std::vector<std::string> explain_time_slicing(const Report& report);

}  // namespace gpuwait
