#pragma once

#include <optional>
#include <span>

namespace gpuwait {

// What a compute capability says about an SM, and a GPU's limits do not.
struct Architecture {
  int blocks_per_sm = 32;
  int register_files = 4;    // each serves its own warps
  int most_registers = 256;  // of a thread
  int shared_unit = 128;     // a block gets shared memory in multiples of it
  // The sizes in KiB to which an SM can set its shared memory. None before Volta, where it has one size.
  std::span<const int> carveouts;
};

// Absent for a GPU that is newer than this table.
std::optional<Architecture> architecture_of(int major, int minor);

}  // namespace gpuwait
