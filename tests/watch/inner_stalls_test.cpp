#include "watch/inner_stalls.hpp"

#include <gtest/gtest.h>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

SeenJob slow_job(const char* name, Nanos start, Nanos time, Nanos usual, std::uint32_t thread = 1) {
  return {.thread = {7, thread},
          .when = {Time{start}, Time{start + time}},
          .time = time,
          .usual = usual,
          .over = 4 * usual,
          .is_slow = true,
          .name = name};
}

// The epoch usually takes 100 ms, and is found one examination after its step.
bool stays_slow(Nanos epoch, const SeenJob& step) {
  InnerStalls stalls;
  std::array first{step};
  std::array second{slow_job("epoch", 0s, epoch, 100ms)};
  stalls.discount(first);
  stalls.discount(second);
  EXPECT_TRUE(first[0].is_slow);
  return second[0].is_slow;
}

TEST(InnerStalls, CountOnlyForTheInnerJob) {
  EXPECT_FALSE(stays_slow(1100ms, slow_job("step", 50ms, 1s, 5ms)));
}

TEST(InnerStalls, LeaveAJobThatWouldHaveBeenSlowAnyway) {
  EXPECT_TRUE(stays_slow(2s, slow_job("step", 50ms, 1s, 5ms)));
  EXPECT_TRUE(stays_slow(1100ms, slow_job("step", 50ms, 1s, 5ms, 2)));
  EXPECT_TRUE(stays_slow(1100ms, slow_job("step", 2s, 1s, 5ms)));
}

}  // namespace
}  // namespace gpuwait
