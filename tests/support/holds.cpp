#include "tests/support/holds.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/analysis.hpp"
#include "analysis/path/bottlenecks.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait::test {
namespace {

struct HeldTimes {
  Nanos all{};
  Nanos right{};
  Nanos unknown{};
};

HeldTimes held_times(const PlantedHold& hold, Trace recorded) {
  const Analysis analysis(std::move(recorded));
  const Trace& trace = analysis.trace();
  HeldTimes times;
  for (const Op& op : trace.ops) {
    if (!trace.names[op.name].starts_with("victim")) continue;
    for (const Wait& wait : analysis.waits().of(op)) {
      if (std::ranges::none_of(trace.ranges,
                               [&](const Range& step) { return step.open.contains(wait.when.start); }))
        continue;
      // The first wait of a step can begin in the step before.
      if (wait.cause == Cause::host_busy) continue;
      times.all += wait.when.length();
      if (wait.cause == Cause::unknown) times.unknown += wait.when.length();
      const bool names_blocker =
          wait.blocker == nullptr
              ? hold.blocker.empty()
              : !hold.blocker.empty() && trace.names[wait.blocker->name].starts_with(hold.blocker);
      if (wait.cause == hold.cause && names_blocker) times.right += wait.when.length();
    }
  }
  return times;
}

}  // namespace

void expect_held(const PlantedHold& hold, Trace planted, Trace fixed) {
  const HeldTimes held = held_times(hold, std::move(planted));
  const Nanos twin = held_times(hold, std::move(fixed)).right;
  const std::string shares =
      fmt::format("{:.1f}% right and {:.1f}% unknown of {} ns; twin {} ns", 100.0 * held.right / held.all,
                  100.0 * held.unknown / held.all, held.all.count(), twin.count());
  testing::Test::RecordProperty(std::string(hold.name), shares);
  EXPECT_GT(held.right, held.all * 9 / 10) << hold.name << ": " << shares;
  EXPECT_LT(held.unknown, held.all / 20) << hold.name << ": " << shares;
  EXPECT_LT(twin, held.right / 20) << hold.name << ": " << shares;
}

void expect_throttled(Trace hot, Trace fixed) {
  const Analysis before(std::move(hot));
  const Analysis after(std::move(fixed));
  const Bottleneck& first = before.paths().at(0).bottlenecks.at(0);
  const Nanos measured = before.paths().at(0).job_time - after.paths().at(0).job_time;
  EXPECT_EQ(name_of(first.reason), "throttled");
  EXPECT_LT(std::chrono::abs(first.gain - measured), measured * 3 / 10);
  EXPECT_EQ(std::ranges::count(after.paths().at(0).bottlenecks, Reason::throttled, &Bottleneck::reason), 0);
}

}  // namespace gpuwait::test
