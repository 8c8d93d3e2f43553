#include "analysis/device/architecture.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/device/occupancy.hpp"

namespace gpuwait {
namespace {

struct KnownSm {
  int major, minor, threads, shared_kib;
};

DeviceLimits limits_of_sm(const KnownSm& sm) {
  const int reserved = sm.major >= 8 ? 1024 : 0;
  return {.compute_major = sm.major,
          .compute_minor = sm.minor,
          .sms = 80,
          .threads_per_sm = sm.threads,
          .threads_per_block = 1024,
          .blocks_per_sm = architecture_of(sm.major, sm.minor).value().blocks_per_sm,
          .registers_per_sm = 65536,
          .registers_per_block = 65536,
          .shared_per_sm = sm.shared_kib * 1024,
          .shared_per_block = 48 * 1024,
          .shared_per_block_opt_in = sm.major >= 7 ? (sm.shared_kib * 1024) - reserved : 48 * 1024,
          .shared_reserved_per_block = reserved};
}

cudaOccResult by_nvidia(const BlockNeeds& block, const DeviceLimits& limits) {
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
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = limits.shared_per_block_opt_in;
  function.numBlockBarriers = 1;
  cudaOccDeviceState state;
  state.carveoutConfig = block.carveout_percent.value_or(SHAREDMEM_CARVEOUT_DEFAULT);
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, block.threads,
                                                    block.dynamic_shared),
            CUDA_OCC_SUCCESS);
  return result;
}

TEST(Architecture, GivesTheOccupancyThatNvidiasCalculatorGives) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run tries the same blocks
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  for (const KnownSm& sm : std::vector<KnownSm>{{5, 2, 2048, 96},
                                                {6, 0, 2048, 64},
                                                {6, 1, 2048, 96},
                                                {7, 0, 2048, 96},
                                                {7, 5, 1024, 64},
                                                {8, 0, 2048, 164},
                                                {8, 6, 1536, 100},
                                                {8, 7, 1536, 164},
                                                {8, 9, 1536, 100},
                                                {9, 0, 2048, 228},
                                                {10, 0, 2048, 228},
                                                {12, 0, 1536, 100}}) {
    const DeviceLimits limits = limits_of_sm(sm);
    for (int i = 0; i < 5000; ++i) {
      BlockNeeds block{.threads = 1 + up_to(1100 >> up_to(4)),
                       .registers = up_to(260 >> up_to(3)),
                       .dynamic_shared = up_to(240'000 >> up_to(18))};
      if (i % 2 == 0) block.carveout_percent = up_to(100);
      const cudaOccResult theirs = by_nvidia(block, limits);
      ASSERT_EQ(blocks_per_sm(block, limits), theirs.activeBlocksPerMultiprocessor)
          << sm.major << '.' << sm.minor << ", block " << i;
      const auto cost = cost_of({.block = {static_cast<std::uint32_t>(block.threads), 1, 1},
                                 .registers = block.registers,
                                 .shared_memory = block.dynamic_shared},
                                limits);
      if (!cost) continue;
      ASSERT_EQ(cost->registers, theirs.allocatedRegistersPerBlock);
      ASSERT_EQ(cost->shared, theirs.allocatedSharedMemPerBlock);
    }
  }
}

}  // namespace
}  // namespace gpuwait
