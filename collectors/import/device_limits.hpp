#pragma once

#include <optional>

#include "collectors/import/profiler_values.hpp"

namespace gpuwait::importing {

// The members of DeviceLimits, as far as a file states them.
struct StatedLimits {
  Number compute_major;
  Number compute_minor;
  Number sms;
  Number threads_per_sm;
  Number threads_per_block;
  Number blocks_per_sm;
  Number registers_per_sm;
  Number registers_per_block;
  Number shared_per_sm;
  Number shared_per_block;
  Number shared_per_block_opt_in;
  Number memory;
};

// Adds what follows from the compute capability. Absent if any limit is still unknown, or is absurd.
std::optional<DeviceLimits> complete_limits(const StatedLimits& stated);

}  // namespace gpuwait::importing
