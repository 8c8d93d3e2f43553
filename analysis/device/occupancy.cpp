#include "analysis/device/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "analysis/device/architecture.hpp"
#include "text/error.hpp"

namespace gpuwait {
namespace {

constexpr int threads_per_warp = 32;
constexpr int register_unit = 256;  // a warp gets registers in multiples of it

std::int64_t in_units(std::int64_t amount, int unit) { return (amount + unit - 1) / unit * unit; }

// The shared memory that an SM sets up for blocks that take `each`: 0 if it has no such setting.
std::int64_t shared_of_sm(const BlockNeeds& block, std::int64_t each, const DeviceLimits& limits,
                          const Architecture& sm) {
  if (sm.carveouts.empty()) return limits.shared_per_sm;
  const std::int64_t preferred =
      std::int64_t{limits.shared_per_sm} * block.carveout_percent.value_or(100) / 100;
  for (const std::int64_t size : sm.carveouts) {
    if (size * 1024 >= std::max(preferred, each)) return size * 1024;
  }
  return 0;
}

// Absent if an empty SM cannot hold one.
std::optional<BlockCost> calculate(const BlockNeeds& block, const DeviceLimits& limits,
                                   const Architecture& sm) {
  if (block.threads < 1 || block.threads > limits.threads_per_block || block.registers > sm.most_registers)
    return std::nullopt;
  const std::int64_t warps = in_units(block.threads, threads_per_warp) / threads_per_warp;
  const std::int64_t warp_registers =
      in_units(std::int64_t{block.registers} * threads_per_warp, register_unit);
  const std::int64_t asked = std::int64_t{block.static_shared} + block.dynamic_shared;
  const std::int64_t shared = in_units(asked + limits.shared_reserved_per_block, sm.shared_unit);
  // CUDA refuses a block that would not fit an SM with four register files, even on one with two.
  if (warp_registers * in_units(warps, 4) > limits.registers_per_block ||
      asked > (sm.carveouts.empty() ? limits.shared_per_block : limits.shared_per_block_opt_in))
    return std::nullopt;

  std::int64_t per_sm =
      std::min<std::int64_t>(sm.blocks_per_sm, limits.threads_per_sm / threads_per_warp / warps);
  if (warp_registers > 0) {
    const std::int64_t warps_per_file = limits.registers_per_sm / sm.register_files / warp_registers;
    per_sm = std::min(per_sm, warps_per_file * sm.register_files / warps);
  }
  if (shared > 0) per_sm = std::min(per_sm, shared_of_sm(block, shared, limits, sm) / shared);
  if (per_sm < 1) return std::nullopt;
  return BlockCost{static_cast<int>(warps * threads_per_warp), static_cast<int>(warps * warp_registers),
                   static_cast<int>(shared), static_cast<int>(per_sm)};
}

}  // namespace

std::optional<BlockCost> cost_of(const Shape& shape, const DeviceLimits& limits) {
  // A trace can hold any numbers, and a BlockCost holds ints.
  const auto within = [](double value, double least, double most) { return least <= value && value <= most; };
  const double threads = static_cast<double>(shape.block[0]) * shape.block[1] * shape.block[2];
  constexpr int huge = 1 << 24;
  if (!shape.registers || !shape.shared_memory || !within(threads, 1, 4096) ||
      !within(*shape.registers, 0, 1024) || !within(*shape.shared_memory, 0, huge) ||
      !within(limits.sms, 1, 4096) || !within(limits.shared_reserved_per_block, 0, huge)) {
    return std::nullopt;
  }
  for (const int limit : {limits.threads_per_sm, limits.threads_per_block, limits.registers_per_sm,
                          limits.registers_per_block, limits.shared_per_sm, limits.shared_per_block,
                          limits.shared_per_block_opt_in, limits.blocks_per_sm}) {
    if (!within(limit, 1, huge)) return std::nullopt;
  }
  const BlockNeeds block{.threads = static_cast<int>(threads),
                         .registers = *shape.registers,
                         .dynamic_shared = *shape.shared_memory};
  const std::optional<Architecture> sm = architecture_of(limits.compute_major, limits.compute_minor);
  return sm ? calculate(block, limits, *sm) : std::nullopt;
}

std::int64_t room_beside(const SmLoad& load, const BlockCost& block, const DeviceLimits& limits) {
  const auto fit = [](std::int64_t free, int each) { return each == 0 ? INT_MAX : free / each; };
  return std::max<std::int64_t>(
      std::min({limits.blocks_per_sm - load.blocks, fit(limits.threads_per_sm - load.threads, block.threads),
                fit(limits.registers_per_sm - load.registers, block.registers),
                fit(limits.shared_per_sm - load.shared, block.shared)}),
      0);
}

SharedSplit split_of(const BlockCost& block, std::optional<int> carveout) {
  const int full = block.per_sm * block.shared;
  return {std::min(full, carveout.value_or(full)), carveout.value_or(full)};
}

int blocks_per_sm(const BlockNeeds& block, const DeviceLimits& limits) {
  const std::optional<Architecture> sm = architecture_of(limits.compute_major, limits.compute_minor);
  if (!sm) {
    throw RunError(
        fmt::format("this gpuwait does not know the SMs of compute capability {}.{}; use a newer one",
                    limits.compute_major, limits.compute_minor));
  }
  const std::optional<BlockCost> cost = calculate(block, limits, *sm);
  return cost ? cost->per_sm : 0;
}

}  // namespace gpuwait
