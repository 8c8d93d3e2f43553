#pragma once

#include <optional>
#include <vector>

#include "collectors/spool/spool.hpp"

namespace gpuwait {

// Absent until CUDA has started. It is the collector's test call.
std::optional<int> count_devices();
// Empty until then.
std::vector<SpoolDevice> describe_devices();

}  // namespace gpuwait
