#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/device/launch_cost.hpp"
#include "tests/analysis/lookup.hpp"
#include "tests/support/example_traces.hpp"

namespace gpuwait::test {
namespace {

// Two kernels of the user's own, which have no probes.
TraceBuilder pair(const char* second_process, Nanos second_start) {
  return TraceBuilder{}
      .trial(0us, 1ms)
      .task("a")
      .job(0us, 1ms)
      .kernel("k", launched(0us), ran(5us, 105us))
      .task("b", {.process = second_process})
      .job(0us, 1ms)
      .kernel("k", launched(0us), ran(second_start, second_start + 100us));
}

TEST(Sharing, KernelsThatRunTogetherAreNotSerialized) {
  EXPECT_EQ(value_of(pair("main", 5us), Metric::serialization), 0);
  EXPECT_EQ(value_of(pair("main", 5us), Metric::concurrency), 2);
}

TEST(Sharing, KernelsThatRunInTurnAre) {
  EXPECT_EQ(value_of(pair("main", 105us), Metric::serialization), 1);
  EXPECT_EQ(value_of(pair("main", 105us), Metric::concurrency), 1);
  EXPECT_EQ(value_of(pair("main", 30us), Metric::serialization), 0.25);
}

TEST(Sharing, TheOrdinaryCostOfALaunchIsNoSerialization) {
  const Trace trace = TraceBuilder{}
                          .kernel("k", on_stream("1"), launched(0us), ran(5us, 30us))
                          .kernel("k", on_stream("2"), launched(10us), ran(15us, 40us));
  EXPECT_EQ(value_of(trace, Metric::serialization), 0);
}

TEST(Sharing, SerializationNeedsTwoStreamsHoldingWorkAtOnce) {
  const Trace one_stream =
      TraceBuilder{}.kernel("k", launched(0us), ran(5us, 30us)).kernel("k", launched(1us), ran(30us, 60us));
  const Trace far_apart = TraceBuilder{}
                              .kernel("k", on_stream("1"), launched(0us), ran(5us, 30us))
                              .kernel("k", on_stream("2"), launched(50us), ran(55us, 60us));
  EXPECT_EQ(value_of(one_stream, Metric::serialization), absent);
  EXPECT_EQ(value_of(far_apart, Metric::serialization), absent);
  EXPECT_EQ(value_of(far_apart, Metric::concurrency), 1);
}

TEST(Sharing, TimeSlicedKernelsOnlySeemToOverlap) {
  EXPECT_EQ(value_of(two_processes_taking_turns(), Metric::serialization), 1);
  EXPECT_EQ(value_of(two_processes_taking_turns(), Metric::concurrency), 1);
}

TEST(Sharing, UnprobedKernelsOfTwoProcessesAreEstimatedToTakeTurns) {
  const Trace trace = pair("other", 5us);
  EXPECT_EQ(TraceIndex(trace).executing(trace.ops[OpId{}]), absent) << "the trace itself does not say";
  EXPECT_EQ(value_of(trace, Metric::serialization), 1);
  EXPECT_EQ(value_of(trace, Metric::concurrency), 1);
  EXPECT_EQ(micros_of(trace, Metric::executing, Stat::p50, {"a"}), 50);
  EXPECT_EQ(micros_of(trace, Metric::duration, Stat::p50, {"a"}), 100);
}

TEST(Sharing, UnlessBothAreMpsClients) {
  EXPECT_EQ(value_of(pair("other", 5us).mps_client("main"), Metric::concurrency), absent);
  EXPECT_EQ(value_of(pair("other", 5us).mps_client("main").mps_client("other"), Metric::concurrency), 2);
}

TEST(Sharing, ACopyExecutesThroughoutBesideAnyContext) {
  const Trace trace = TraceBuilder{}
                          .kernel("k", in_process("a"), ran(0us, 100us), probed())
                          .copy("HtoD", in_process("b"), ran(0us, 50us));
  EXPECT_EQ(value_of(trace, Metric::concurrency), 1.5);
}

TEST(Sharing, AKernelThatLostItsGapsHasNoExecutingTimeEvenInOneContext) {
  Trace trace =
      TraceBuilder{}.trial(0us, 1ms).task("t").simple_job(0us, 5us, 10us).simple_job(20us, 25us, 90us);
  trace.ops[OpId{1}].executing.reset();
  EXPECT_EQ(micros_of(trace, Metric::executing, Stat::p50, {"t"}), absent);
  EXPECT_EQ(value_of(trace, Metric::concurrency), absent);
}

TEST(Sharing, MissingWorkLeavesBothFiguresUnknown) {
  Trace trace = pair("main", 105us);
  trace.jobs[JobId{1}].whole = false;
  EXPECT_EQ(value_of(trace, Metric::serialization), absent);
  EXPECT_EQ(value_of(trace, Metric::concurrency), absent);
}

TEST(Sharing, AllOpsCountButOnlyInsideTheWindows) {
  const Trace trace = TraceBuilder{}
                          .trial(100us, 200us)
                          .window(300us, 400us)
                          .kernel("of no task", on_stream("other"), ran(150us, 350us))
                          .task("t")
                          .kernel("k", warming_up(), ran(0us, 1ms));
  EXPECT_EQ(value_of(trace, Metric::concurrency), 1.5);
}

TEST(LaunchCost, IsTheMedianOntoAnIdleDeviceOrElseTheLeast) {
  const Trace trace = TraceBuilder{}
                          .kernel("k", in_process("a"), launched(0us), ran(40us, 50us))
                          .kernel("k", in_process("a"), launched(100us), ran(104us, 110us))
                          .kernel("k", in_process("a"), launched(200us), ran(206us, 900us))
                          .kernel("k", in_process("a"), launched(201us), ran(900us, 910us))
                          .kernel("k", in_process("a"), launched(202us), ran(910us, 920us))
                          .kernel("k", in_process("b"), launched(300us), ran(330us, 340us))
                          .kernel("k", in_process("b"), launched(400us), ran(420us, 440us));
  EXPECT_THAT(launch_costs(TraceIndex(trace)), testing::ElementsAre(6us, 20us));
}

}  // namespace
}  // namespace gpuwait::test
