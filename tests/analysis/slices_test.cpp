#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/lookup.hpp"
#include "tests/support/example_traces.hpp"
#include "tests/support/summary_of.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
std::vector<Interval> turns_of(const Trace& trace) {
  std::vector<Interval> turns;
  for (const Slicing& slicing : summary_of(trace).slicings) {
    for (const Slice& slice : slicing.slices) turns.push_back(slice.turn);
  }
  return turns;
}

TraceBuilder a_then_b(Nanos b_launched, Nanos b_start) {
  return TraceBuilder{}
      .trial(0us, 10ms)
      .task("a", {.process = "a"})
      .simple_job(0us, 10us, 2010us)
      .task("b", {.process = "b"})
      .simple_job(b_launched, b_start, b_start + 1ms);
}

TEST(Slices, TwoProcessesTakeTurns) {
  const Trace trace = two_processes_taking_turns();
  EXPECT_EQ(turns_of(trace).size(), 20);
  EXPECT_EQ(summary_of(trace).slicings.at(0).overlap, 0us);
  EXPECT_EQ(micros_of(trace, Metric::slice_length, Stat::mean), 2000);
  EXPECT_EQ(row_of(trace, Metric::slice_length, Stat::p50, {.process = "b"}).value().samples, 10);
  EXPECT_EQ(micros_of(trace, Metric::switch_cost, Stat::mean), 150);
  EXPECT_EQ(row_of(trace, Metric::switch_cost, Stat::p50).value().samples, 19);
  EXPECT_EQ(value_of(trace, Metric::gpu_share, {.process = "a"}), 0.5);
  EXPECT_EQ(micros_of(trace, Metric::executing, Stat::p50, {"a"}), 20'000);
  EXPECT_EQ(micros_of(trace, Metric::duration, Stat::p50, {"a"}), 40'700);
}

TEST(Slices, OneContextAndMpsClientsHaveNone) {
  EXPECT_THAT(turns_of(priority_sweep()), IsEmpty());
  EXPECT_THAT(turns_of(a_then_b(0us, 2160us).mps_client("a").mps_client("b")), IsEmpty());
}

TEST(Slices, TwoContextsOfOneProcessHaveThem) {
  const Trace trace =
      TraceBuilder{}.kernel("k", ran(0us, 1ms), probed()).kernel("k", in_context(1), ran(2ms, 3ms), probed());
  EXPECT_THAT(turns_of(trace), ElementsAre(between(0us, 1ms), between(2ms, 3ms)));
}

TEST(Slices, ATurnBridgesOnlyAShortSilenceThatNobodyElseUses) {
  const Trace trace = TraceBuilder{}
                          .kernel("k", in_process("a"), ran(0us, 100us), probed())
                          .kernel("k", in_process("a"), ran(150us, 200us), probed())
                          .kernel("k", in_process("a"), ran(251us, 300us), probed())
                          .kernel("k", in_process("b"), ran(310us, 320us), probed())
                          .kernel("k", in_process("a"), ran(330us, 400us), probed());
  EXPECT_THAT(turns_of(trace), ElementsAre(between(0us, 200us), between(251us, 300us), between(310us, 320us),
                                           between(330us, 400us)));
}

TEST(Slices, AnIdleGpuIsNotSwitching) {
  EXPECT_EQ(micros_of(a_then_b(1ms, 2160us), Metric::switch_cost, Stat::p50), 150);
  EXPECT_EQ(micros_of(a_then_b(2100us, 2160us), Metric::switch_cost, Stat::p50), absent);
}

TEST(Slices, ATurnThatCrossesAWindowsEdgeHasNoLengthButCountsForTheShare) {
  Trace trace = a_then_b(1ms, 2160us);
  trace.trials[TrialId{}].windows = {between(1010us, 10ms)};
  EXPECT_EQ(micros_of(trace, Metric::slice_length, Stat::max), 1000);
  EXPECT_EQ(micros_of(trace, Metric::slice_length, Stat::max, {.process = "a"}), absent);
  EXPECT_EQ(value_of(trace, Metric::gpu_share, {.process = "a"}), 0.5);
}

TEST(Slices, OverlapIsMeasuredAndSupportsNoFigure) {
  Trace trace = a_then_b(0us, 1510us);
  trace.question.figures = {{"turn", MetricMeasure{Metric::slice_length, Stat::p50, std::nullopt, "a"}}};
  EXPECT_EQ(summary_of(trace).slicings.at(0).overlap, 500us);
  EXPECT_THAT(summary_of(trace).figures, IsEmpty());

  Trace twin = a_then_b(0us, 2160us);
  twin.question = trace.question;
  EXPECT_TRUE(summary_of(twin).figures.contains("turn"));
}

TEST(Slices, AnUnprobedKernelsTurnDoesNotPassForASwitch) {
  const Trace trace = a_then_b(0us, 4310us).kernel("own", in_process("c"), ran(2160us, 4160us));
  EXPECT_EQ(micros_of(trace, Metric::switch_cost, Stat::p50), absent);
  EXPECT_EQ(value_of(trace, Metric::gpu_share, {.process = "a"}), absent);
  EXPECT_EQ(micros_of(trace, Metric::slice_length, Stat::max, {.process = "a"}), 2000);
}

TraceBuilder off_until(Nanos back) {
  return TraceBuilder{}.trial(0us, 10ms).task("t").job(0us, 9ms).kernel("k", ran(0us, 9ms),
                                                                        off_gpu(2ms, back));
}

TEST(Interference, IsALongGapInWhichNothingExecuted) {
  EXPECT_THAT(summary_of(off_until(4400us)).interference,
              ElementsAre(Interference{TrialId{}, DeviceId{}, 1, 2400us, 10ms}));
}

TEST(Interference, IsNotAContextThatTheScenarioCreates) {
  const auto during = [](const std::string& step) {
    return summary_of(off_until(4400us).task("new").job(1ms, 5ms).host_step(step, 1ms, 5ms)).interference;
  };
  EXPECT_THAT(during(context_creation), IsEmpty());
  EXPECT_EQ(during("sleep").size(), 1);
}

TEST(Interference, IsNotAShortGapOrAnotherTurnInTheTrace) {
  EXPECT_THAT(summary_of(off_until(2400us)).interference, IsEmpty());
  EXPECT_THAT(summary_of(two_processes_taking_turns()).interference, IsEmpty());
  EXPECT_THAT(summary_of(off_until(4400us).kernel("own", in_process("b"), ran(2200us, 4200us))).interference,
              IsEmpty());
}

}  // namespace
}  // namespace gpuwait::test
