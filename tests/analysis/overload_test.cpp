#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/analysis/lookup.hpp"
#include "tests/support/summary_of.hpp"
#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// 100 jobs, one a millisecond, served in order: each takes `service`, but the one at `slow_job` takes 30 ms.
TraceBuilder served(Nanos service, int slow_job = -1, Release release = Release::periodic) {
  TraceBuilder builder;
  builder.trial(0ms, 100ms).task("t", {.release = release});
  Nanos free{};
  for (int n = 0; n < 100; ++n) {
    const Nanos start = std::max<Nanos>(free, n * 1ms);
    free = start + (n == slow_job ? 30ms : service);
    builder.simple_job(n * 1ms, start, free);
  }
  return builder;
}

TEST(Overload, IsABacklogThatKeepsGrowing) {
  EXPECT_THAT(summary_of(served(2ms)).overloads, ElementsAre(Overload{TaskId{}, 50, 0}));
  EXPECT_EQ(summary_of(served(1100us, -1, Release::poisson)).overloads.size(), 1);
  EXPECT_TRUE(is_lower_bound(row_of(served(2ms), Metric::response, Stat::p50, {"t"}).value()));
  EXPECT_FALSE(is_lower_bound(row_of(served(2ms), Metric::duration, Stat::p50, {"t"}).value()));
}

TEST(Overload, IsNotAHiccupWhereverItComes) {
  for (int slow_job = 0; slow_job < 100; slow_job += 3) {
    EXPECT_THAT(summary_of(served(200us, slow_job)).overloads, IsEmpty()) << slow_job;
  }
}

TEST(Overload, IsNotASteadyBacklog) { EXPECT_THAT(summary_of(served(1ms, 0)).overloads, IsEmpty()); }

TEST(Overload, NeedsASchedule) {
  EXPECT_THAT(summary_of(served(2ms, -1, Release::back_to_back)).overloads, IsEmpty());
}

TEST(Overload, IsAJobThatWasNeverLaunched) {
  EXPECT_THAT(summary_of(served(200us).job(99500us, std::nullopt)).overloads,
              ElementsAre(Overload{TaskId{}, 0, 1}));
}

TEST(Overload, IsFoundAlthoughWorkDrainsBetweenWindows) {
  TraceBuilder builder;
  builder.trial(0ms, 20ms).window(100ms, 120ms).task("t", {.release = Release::periodic});
  for (const Nanos from : {0ms, 100ms}) {
    for (int n = 0; n < 20; ++n) builder.simple_job(from + n * 1ms, from + n * 2ms, from + (n + 1) * 2ms);
  }
  EXPECT_THAT(summary_of(builder).overloads, ElementsAre(Overload{TaskId{}, 10, 0}));
}

}  // namespace
}  // namespace gpuwait::test
