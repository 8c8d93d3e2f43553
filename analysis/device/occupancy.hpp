#pragma once

#include <optional>

#include "trace/device.hpp"
#include "trace/op.hpp"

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

// What a block takes from an SM, once rounded up to the hardware's units.
struct BlockCost {
  int threads = 0;
  int registers = 0;
  int shared = 0;
  int per_sm = 1;  // such blocks fill an empty one

  auto operator<=>(const BlockCost&) const = default;
};

// Absent if the shape is incomplete or impossible, or if the GPU's architecture is unknown.
std::optional<BlockCost> cost_of(const Shape& shape, const DeviceLimits& limits);

// What the blocks on one SM take of it.
struct SmLoad {
  std::int64_t blocks = 0;
  std::int64_t threads = 0;
  std::int64_t registers = 0;
  std::int64_t shared = 0;

  void add(const BlockCost& block, std::int64_t count) {
    blocks += count;
    threads += count * block.threads;
    registers += count * block.registers;
    shared += count * block.shared;
  }
};

// How many such blocks fit on an SM with that load.
std::int64_t room_beside(const SmLoad& load, const BlockCost& block, const DeviceLimits& limits);

// An SM keeps the shared-memory split that its first kernel sets, and another kernel joins it only if that
// split could hold it at its full occupancy.
struct SharedSplit {
  int needs = 0;
  int sets = 0;
};
SharedSplit split_of(const BlockCost& block, std::optional<int> carveout);

}  // namespace gpuwait
