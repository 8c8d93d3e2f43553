#include <gtest/gtest.h>

#include "tests/analysis/lookup.hpp"
#include "tests/support/example_traces.hpp"
#include "tests/support/summary_of.hpp"

namespace gpuwait::test {
namespace {

Trace copy_then_kernel() {
  return TraceBuilder{}
      .trial(0us, 1ms)
      .task("t")
      .job(100us, 200us)
      .copy("HtoD", as_step("up"), of_bytes(4000), launched(103us, 2us), ran(110us, 130us))
      .kernel("spin", as_step("work"), launched(106us, 4us), ran(132us, 190us), off_gpu(140us, 150us))
      .host_step("sync", 111us, 199us);
}

TEST(Latency, AJobIsTimedFromItsScheduledRelease) {
  Trace trace = copy_then_kernel();
  trace.jobs[JobId{}].cpu_time = 12us;
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::p50, {"t"}), 10);
  EXPECT_EQ(micros_of(trace, Metric::release_lag, Stat::p50, {"t"}), 3);
  EXPECT_EQ(micros_of(trace, Metric::launch_latency, Stat::p50, {"t"}), 7);
  EXPECT_EQ(micros_of(trace, Metric::response, Stat::p50, {"t"}), 90);
  EXPECT_EQ(micros_of(trace, Metric::completion, Stat::p50, {"t"}), 100);
  EXPECT_EQ(micros_of(trace, Metric::cpu_time, Stat::p50, {"t"}), 12);
  EXPECT_EQ(value_of(trace, Metric::throughput, {"t"}), 1000);
  EXPECT_EQ(value_of(trace, Metric::bandwidth, {"t"}), 4e6);
}

TEST(Latency, AStepNarrowsTheJobToItsOps) {
  const Trace trace = copy_then_kernel();
  const Whose work{"t", "work"};
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::p50, work), 32);
  EXPECT_EQ(micros_of(trace, Metric::launch_latency, Stat::p50, work), 26);
  EXPECT_EQ(micros_of(trace, Metric::head_latency, Stat::p50, work), 2);
  EXPECT_EQ(micros_of(trace, Metric::call_time, Stat::p50, work), 4);
  EXPECT_EQ(micros_of(trace, Metric::duration, Stat::p50, work), 58);
  EXPECT_EQ(micros_of(trace, Metric::executing, Stat::p50, work), 48);
  EXPECT_EQ(micros_of(trace, Metric::completion, Stat::p50, work), absent);
  EXPECT_EQ(micros_of(trace, Metric::response, Stat::p50, {"t", "up"}), 30);
}

TEST(Latency, AHostStepHasOnlyACallTime) {
  EXPECT_EQ(micros_of(copy_then_kernel(), Metric::call_time, Stat::p50, {"t", "sync"}), 88);
  EXPECT_EQ(micros_of(copy_then_kernel(), Metric::response, Stat::p50, {"t", "sync"}), absent);
}

TEST(Latency, ARepeatedStepIsOneSampleAJob) {
  const Trace trace = TraceBuilder{}
                          .trial(0us, 1ms)
                          .task("t")
                          .job(0us, 50us)
                          .kernel("k", as_step("z"), launched(0us), ran(5us, 10us))
                          .kernel("k", as_step("a"), launched(1us), ran(10us, 20us))
                          .kernel("k", as_step("z"), launched(2us), ran(20us, 40us));
  EXPECT_EQ(row_of(trace, Metric::response, Stat::min, {"t", "z"}).value().samples, 1);
  EXPECT_EQ(micros_of(trace, Metric::response, Stat::min, {"t", "z"}), 40);
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::max, {"t", "z"}), 5);
}

TEST(Latency, WarmUpIsNotMeasuredButStillHoldsTheStream) {
  const Trace trace = TraceBuilder{}
                          .trial(100us, 1ms)
                          .task("t")
                          .kernel("k", warming_up(), launched(0us), ran(5us, 300us))
                          .simple_job(100us, 302us, 310us);
  EXPECT_EQ(micros_of(trace, Metric::duration, Stat::max, {"t"}), 8);
  EXPECT_EQ(micros_of(trace, Metric::head_latency, Stat::max, {"t"}), 2);
}

TEST(Latency, AJobThatIsNotWholeHasOnlyWhatTheHostSaw) {
  Trace trace = copy_then_kernel();
  trace.jobs[JobId{}].whole = false;
  for (const Metric metric :
       {Metric::start_latency, Metric::launch_latency, Metric::head_latency, Metric::response}) {
    EXPECT_EQ(micros_of(trace, metric, Stat::p50, {"t"}), absent) << info(metric).name;
  }
  EXPECT_EQ(value_of(trace, Metric::bandwidth, {"t"}), absent);
  EXPECT_EQ(micros_of(trace, Metric::completion, Stat::p50, {"t"}), 100);
}

TEST(Latency, AMissingLaunchCallLeavesThePartsOfStartLatencyUnknown) {
  Trace trace = copy_then_kernel();
  trace.ops[OpId{}].launch.reset();
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::p50, {"t"}), 10);
  EXPECT_EQ(micros_of(trace, Metric::launch_latency, Stat::p50, {"t"}), absent);
  EXPECT_EQ(micros_of(trace, Metric::release_lag, Stat::p50, {"t"}), absent);
}

TEST(Latency, NegativeLatenciesAreKept) {
  const Trace trace = TraceBuilder{}.trial(0us, 1ms).task("t").simple_job(10us, 9us, 20us);
  EXPECT_EQ(micros_of(trace, Metric::launch_latency, Stat::min, {"t"}), -1);
  EXPECT_EQ(value_of(trace, Metric::bandwidth, {"t"}), absent);
}

TEST(Latency, TheNodesOfAGraphShareOneCall) {
  const Trace trace = TraceBuilder{}
                          .trial(0us, 1ms)
                          .task("t")
                          .job(0us, 50us)
                          .kernel("a", launched(0us), ran(5us, 10us))
                          .kernel("b", launched(0us), ran(10us, 20us));
  EXPECT_EQ(row_of(trace, Metric::call_time, Stat::p50, {"t"}).value().samples, 1);
}

TEST(Latency, CopiesArePooledAndTheirThroughputsAdd) {
  const Trace trace = TraceBuilder{}
                          .trial(0us, 1ms)
                          .task("t", {.copy = 0})
                          .simple_job(0us, 5us, 10us)
                          .simple_job(20us, 25us, 30us)
                          .job(40us, absent)
                          .task("t", {.copy = 1, .span = 2ms})
                          .simple_job(0us, 50us, 60us);
  EXPECT_EQ(value_of(trace, Metric::throughput, {"t"}), 2500);
  EXPECT_EQ(value_of(trace, Metric::throughput, {.task = "t", .copy = 1}), 500);
  EXPECT_EQ(row_of(trace, Metric::response, Stat::p50, {"t"}).value().samples, 3);
  EXPECT_EQ(micros_of(trace, Metric::response, Stat::p50, {.task = "t", .copy = 1}), 60);
}

TEST(Latency, ThereIsNoRateWithoutASpan) {
  const Trace trace = TraceBuilder{}.trial(0us, 1ms).task("t", {.span = 0us}).simple_job(0us, 5us, 10us);
  EXPECT_EQ(value_of(trace, Metric::throughput, {"t"}), absent);
}

TEST(Latency, SlowdownFollowsARunAloneAtAnEarlierPoint) {
  const SummaryRow row = row_of(priority_sweep(), Metric::slowdown, Stat::value, {"urgent"}).value();
  EXPECT_EQ(row.estimate, (Estimate{50.5, ConfidenceInterval{45.5, 55.75}}));
  EXPECT_EQ(value_of(priority_sweep(), Metric::slowdown, {"batch"}), absent);
}

TEST(Latency, ATaskThatIsOverloadedOnItsOwnHasNoSlowdown) {
  Trace trace = priority_sweep();
  trace.jobs.add({.task = TaskId{}, .release = at(99ms)});
  EXPECT_EQ(value_of(trace, Metric::slowdown, {"urgent"}), absent);
}

TEST(Latency, ATraceWithoutTrialsHasRowsForEachKernel) {
  const Trace trace = TraceBuilder{}
                          .kernel("gemm", on_stream("1"), launched(0us), ran(5us, 105us))
                          .kernel("gemm", on_stream("1"), launched(2us), ran(106us, 206us))
                          .kernel("relu", on_stream("2"), ran(5us, 105us));
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::max, {.kernel = "gemm"}), 104);
  EXPECT_EQ(micros_of(trace, Metric::head_latency, Stat::min, {.kernel = "gemm"}), 1);
  EXPECT_EQ(micros_of(trace, Metric::start_latency, Stat::max, {.kernel = "relu"}), absent);
  EXPECT_EQ(micros_of(trace, Metric::duration, Stat::max, {.kernel = "relu"}), 100);
  EXPECT_EQ(value_of(trace, Metric::concurrency), 1.5);
}

TEST(Latency, ClocksAreComparedOnlyUnderCupti) {
  Trace trace = copy_then_kernel();
  trace.ops[OpId{1}].probe->ran.start += 500ns;
  EXPECT_EQ(micros_of(trace, Metric::clock_disagreement, Stat::max), absent);
  trace.provenance.collector = "cupti";
  EXPECT_EQ(micros_of(trace, Metric::clock_disagreement, Stat::max), 0.5);
}

TEST(Latency, AnEmptyTraceHasAnEmptySummary) { EXPECT_EQ(summary_of(Trace{}), Summary{}); }

}  // namespace
}  // namespace gpuwait::test
