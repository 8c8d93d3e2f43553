#include "watch/shared_delays.hpp"

#include <gtest/gtest.h>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

SeenJob slow_job(const char* name, Nanos start, Nanos time, Nanos usual, std::uint32_t thread = 1) {
  return {.thread = {7, thread},
          .when = {Time{start}, Time{start + time}},
          .open = {Time{start}, Time{start + time}},
          .time = time,
          .usual = usual,
          .over = 4 * usual,
          .is_slow = true,
          .name = name};
}

// The epoch usually takes 100 ms, and is found one examination after its step.
bool stays_slow(Nanos epoch, const SeenJob& step) {
  SharedDelays stalls;
  std::array first{step};
  std::array second{slow_job("epoch", 0s, epoch, 100ms)};
  stalls.discount(first);
  stalls.discount(second);
  EXPECT_TRUE(first[0].is_slow);
  return second[0].is_slow;
}

TEST(SharedDelays, CountOnlyForTheInnerJob) {
  EXPECT_FALSE(stays_slow(1100ms, slow_job("step", 50ms, 1s, 5ms)));
}

TEST(SharedDelays, LeaveAJobThatWouldHaveBeenSlowAnyway) {
  EXPECT_TRUE(stays_slow(2s, slow_job("step", 50ms, 1s, 5ms)));
  EXPECT_TRUE(stays_slow(1100ms, slow_job("step", 50ms, 1s, 5ms, 2)));
  EXPECT_TRUE(stays_slow(1100ms, slow_job("step", 2s, 1s, 5ms)));
}

TEST(SharedDelays, CountForAnotherThreadsJobIfTheOuterWaitsForIt) {
  std::array jobs{slow_job("step", 0s, 1100ms, 100ms), slow_job("backward", 50ms, 1s, 5ms, 2)};
  jobs[0].cause.may_wait_for_another = true;
  SharedDelays().discount(jobs);
  EXPECT_FALSE(jobs[0].is_slow);
}

TEST(SharedDelays, TakeOneStallOffAnOuterJobOnlyOnce) {
  std::array jobs{slow_job("epoch", 0s, 3s, 100ms), slow_job("step", 10ms, 2s, 10ms),
                  slow_job("layer", 20ms, 1s, 1ms)};
  SharedDelays().discount(jobs);
  EXPECT_TRUE(jobs[0].is_slow && jobs[1].is_slow && jobs[2].is_slow);
}

TEST(SharedDelays, ClearAJobThatWaitedBehindItsThreadsEarlierJobs) {
  for (const auto& [queued_until, is_slow] : {std::pair{280ms, false}, {110ms, true}}) {
    SharedDelays delays;
    std::array train{SeenJob{.thread = {7, 1},
                             .when = {Time{}, Time{queued_until}},
                             .open = {Time{}, Time{99ms}},
                             .name = "train"}};
    std::array eval{slow_job("eval", 100ms, 186ms, 6ms)};
    delays.discount(train);
    delays.discount(eval);
    EXPECT_EQ(eval[0].is_slow, is_slow);
  }
}

}  // namespace
}  // namespace gpuwait
