#include "probes/occupancy.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include "trace/error.hpp"

namespace gpuwait {

int blocks_per_sm(const BlockNeeds& block, const DeviceLimits& limits) {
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

  cudaOccResult result{};
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                                      block.threads, block.dynamic_shared);
  if (status == CUDA_OCC_ERROR_UNKNOWN_DEVICE) {
    throw RunError(
        fmt::format("this build's CUDA toolkit does not know the SMs of compute capability {}.{}; "
                    "build gpuwait with a newer one",
                    limits.compute_major, limits.compute_minor));
  }
  return status == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

}  // namespace gpuwait
