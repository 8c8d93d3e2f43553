#include "analysis/device/occupancy.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "text/error.hpp"

namespace gpuwait {
namespace {

cudaOccError calculate(const BlockNeeds& block, const DeviceLimits& limits, cudaOccResult& result) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.compute_major;
  device.computeMinor = limits.compute_minor;
  device.maxThreadsPerBlock = limits.threads_per_block;
  device.maxThreadsPerMultiprocessor = limits.threads_per_sm;
  device.regsPerBlock = limits.registers_per_block;
  device.regsPerMultiprocessor = limits.registers_per_sm;
  device.warpSize = 32;
  device.sharedMemPerBlock = limits.shared_per_block;
  device.sharedMemPerMultiprocessor = limits.shared_per_sm;
  device.numSms = limits.sms;
  device.sharedMemPerBlockOptin = limits.shared_per_block_opt_in;
  device.reservedSharedMemPerBlock = limits.shared_reserved_per_block;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = limits.threads_per_block;
  function.numRegs = block.registers;
  function.sharedSizeBytes = block.static_shared;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = limits.shared_per_block_opt_in - block.static_shared;
  function.numBlockBarriers = 1;

  cudaOccDeviceState state;
  state.carveoutConfig = block.carveout_percent.value_or(SHAREDMEM_CARVEOUT_DEFAULT);

  return cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, block.threads,
                                                 block.dynamic_shared);
}

}  // namespace

std::optional<BlockCost> cost_of(const Shape& shape, const DeviceLimits& limits) {
  // A trace can hold any numbers, and the calculator's arithmetic is in int.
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
  cudaOccResult result{};
  if (calculate(block, limits, result) != CUDA_OCC_SUCCESS || result.activeBlocksPerMultiprocessor < 1)
    return std::nullopt;
  return BlockCost{(block.threads + 31) / 32 * 32, result.allocatedRegistersPerBlock,
                   static_cast<int>(result.allocatedSharedMemPerBlock), result.activeBlocksPerMultiprocessor};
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
  cudaOccResult result{};
  const cudaOccError status = calculate(block, limits, result);
  if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE) {
    throw RunError(
        fmt::format("this build's CUDA toolkit does not know the SMs of compute capability {}.{}; "
                    "build gpuwait with a newer one",
                    limits.compute_major, limits.compute_minor));
  }
  return status == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

}  // namespace gpuwait
