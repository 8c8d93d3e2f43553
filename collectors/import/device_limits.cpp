#include "collectors/import/device_limits.hpp"

#include "analysis/device/architecture.hpp"

namespace gpuwait::importing {
namespace {

// Far above any GPU's, and low enough that the occupancy arithmetic stays within an int.
constexpr std::int64_t largest_limit = 1 << 24;

Number blocks_per_sm_of(const DeviceLimits& limits) {
  const std::optional<Architecture> sm = architecture_of(limits.compute_major, limits.compute_minor);
  return sm ? Number(sm->blocks_per_sm) : std::nullopt;
}

}  // namespace

std::optional<DeviceLimits> complete_limits(const StatedLimits& stated) {
  bool whole = stated.memory > 0;
  const auto take = [&](Number number, std::int64_t least = 1) {
    const bool sane = number >= least && number <= largest_limit;
    whole = whole && sane;
    return sane ? static_cast<int>(*number) : 0;
  };
  DeviceLimits limits{.compute_major = take(stated.compute_major),
                      .compute_minor = take(stated.compute_minor, 0),
                      .sms = take(stated.sms),
                      .threads_per_sm = take(stated.threads_per_sm),
                      .threads_per_block = take(stated.threads_per_block),
                      .registers_per_sm = take(stated.registers_per_sm),
                      .registers_per_block = take(stated.registers_per_block),
                      .shared_per_sm = take(stated.shared_per_sm),
                      .shared_per_block = take(stated.shared_per_block),
                      .shared_per_block_opt_in = take(stated.shared_per_block_opt_in),
                      .memory = stated.memory.value_or(0)};
  limits.blocks_per_sm = take(stated.blocks_per_sm ? stated.blocks_per_sm : blocks_per_sm_of(limits));
  // Neither format states it. From Ampere on, the driver keeps 1 KiB of shared memory for each block.
  limits.shared_reserved_per_block = limits.compute_major >= 8 ? 1024 : 0;
  return whole ? std::optional(limits) : std::nullopt;
}

}  // namespace gpuwait::importing
