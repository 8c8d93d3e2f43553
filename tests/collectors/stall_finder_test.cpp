#include "collectors/cupti/stall_finder.hpp"

#include <gtest/gtest.h>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t at_the_count = 100'000;

Activity ops_until(std::uint32_t last) {
  Activity activity;
  for (std::uint32_t op = 0; op <= last; ++op) activity.ops.emplace_back().correlation = op;
  return activity;
}

CallActivity launch_of(std::uint32_t op) {
  return {.correlation = op, .thread = 1, .start = 1s, .end = 1006ms};
}

std::size_t stalls_in(StallFinder& finder, Activity activity) {
  const std::size_t before = activity.overheads.size();
  finder.mark(activity, [](std::string_view) { return 0U; });
  return activity.overheads.size() - before;
}

std::size_t stalls_of(std::uint32_t op, const std::vector<OverheadActivity>& overheads = {}) {
  StallFinder finder;
  Activity activity = ops_until(at_the_count + 100);
  activity.calls = {launch_of(op)};
  activity.overheads = overheads;
  return stalls_in(finder, activity);
}

TEST(StallFinder, MarksOnlyTheSlowLaunchAtTheCount) {
  EXPECT_EQ(stalls_of(at_the_count), 1);
  EXPECT_EQ(stalls_of(at_the_count - 100), 0);
  EXPECT_EQ(stalls_of(0), 0);
}

TEST(StallFinder, YieldsOnlyToAnOverheadThatFillsTheLaunch) {
  EXPECT_EQ(stalls_of(at_the_count, {{CallKind::profiler, 0, 1, 1s, 1005ms}}), 0);
  EXPECT_EQ(stalls_of(at_the_count, {{CallKind::profiler, 0, 1, 1s, 1001ms}}), 1);
  EXPECT_EQ(stalls_of(at_the_count, {{CallKind::profiler, 0, 2, 1s, 1005ms}}), 1);
}

TEST(StallFinder, JoinsAnOpAndItsCallAcrossBatches) {
  Activity call;
  call.calls = {launch_of(at_the_count)};
  const Activity ops = ops_until(at_the_count);
  for (const bool call_first : {false, true}) {
    StallFinder finder;
    EXPECT_EQ(stalls_in(finder, call_first ? call : ops), 0);
    EXPECT_EQ(stalls_in(finder, call_first ? ops : call), 1);
    EXPECT_EQ(stalls_in(finder, call), 0);
  }
}

}  // namespace
}  // namespace gpuwait
