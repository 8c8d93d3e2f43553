#include "analysis/device/occupancy.hpp"

#include <gtest/gtest.h>

#include "text/error.hpp"

namespace gpuwait::test {
namespace {

constexpr int kib = 1024;

constexpr DeviceLimits hopper{.compute_major = 9,
                              .sms = 132,
                              .threads_per_sm = 2048,
                              .threads_per_block = 1024,
                              .blocks_per_sm = 32,
                              .registers_per_sm = 65536,
                              .registers_per_block = 65536,
                              .shared_per_sm = 228 * kib,
                              .shared_per_block = 48 * kib,
                              .shared_per_block_opt_in = 227 * kib,
                              .shared_reserved_per_block = kib};

TEST(Occupancy, IsLimitedByThreadsInWholeWarps) {
  EXPECT_EQ(blocks_per_sm({.threads = 1024}, hopper), 2);
  EXPECT_EQ(blocks_per_sm({.threads = 256}, hopper), 8);
  EXPECT_EQ(blocks_per_sm({.threads = 97}, hopper), 16);
}

TEST(Occupancy, IsLimitedBySlots) { EXPECT_EQ(blocks_per_sm({.threads = 1}, hopper), 32); }

TEST(Occupancy, IsLimitedByRegistersInStepsOfEight) {
  EXPECT_EQ(blocks_per_sm({.threads = 256, .registers = 64}, hopper), 4);
  EXPECT_EQ(blocks_per_sm({.threads = 256, .registers = 33}, hopper), 6);
}

TEST(Occupancy, IsLimitedBySharedMemoryWithTheDriversShare) {
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 113 * kib}, hopper), 2);
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 114 * kib}, hopper), 1);
  EXPECT_EQ(blocks_per_sm({.static_shared = kib, .dynamic_shared = 113 * kib}, hopper), 1);
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 227 * kib}, hopper), 1);
}

TEST(Occupancy, FallsWithASmallCarveoutButNotToNothing) {
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 31 * kib, .carveout_percent = 100}, hopper), 7);
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 31 * kib, .carveout_percent = 25}, hopper), 2);
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = 31 * kib, .carveout_percent = 0}, hopper), 1);
}

TEST(Occupancy, IsZeroForABlockThatCannotLaunch) {
  EXPECT_EQ(blocks_per_sm({.threads = 1025}, hopper), 0);
  EXPECT_EQ(blocks_per_sm({.threads = 1024, .registers = 65}, hopper), 0);
  EXPECT_EQ(blocks_per_sm({.dynamic_shared = (227 * kib) + 1}, hopper), 0);
}

TEST(Occupancy, RefusesToGuessForAnUnknownArchitecture) {
  DeviceLimits future = hopper;
  future.compute_major = 99;
  EXPECT_THROW(blocks_per_sm({}, future), RunError);
}

}  // namespace
}  // namespace gpuwait::test
