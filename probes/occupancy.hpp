#pragma once

#include <optional>

#include "trace/device.hpp"

namespace gpuwait {

// What one block asks of an SM.
struct BlockNeeds {
  int threads = 1;
  int registers = 32;  // a thread's
  int static_shared = 0;
  int dynamic_shared = 0;
  std::optional<int> carveout_percent;
};

// How many such blocks an empty SM holds: 0 if it cannot hold one. Needs no GPU.
int blocks_per_sm(const BlockNeeds& block, const DeviceLimits& limits);

}  // namespace gpuwait
