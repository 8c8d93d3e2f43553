#pragma once

#include <optional>
#include <vector>

#include "collectors/cupti/spool.hpp"

// Questions to the driver that the recorded program has loaded. None of them starts CUDA or makes a context.
namespace gpuwait {

// Absent until CUDA has started. It is the collector's test call.
std::optional<int> count_devices();

std::vector<SpoolDevice> describe_devices();

}  // namespace gpuwait
