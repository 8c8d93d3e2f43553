#include <gmock/gmock.h>

#include "analysis/metrics/summary.hpp"
#include "tests/support/summary_of.hpp"
#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {
namespace {

void open(Trace& trace, std::uint32_t thread, Nanos start, Nanos end) {
  trace.ranges.push_back(
      {trace.names.add("request"), trace.streams[StreamId{}].process, thread, between(start, end)});
}

TEST(RangeAsJob, OwnsWhatItsThreadLaunchedWhileItWasOpen) {
  Trace trace = TraceBuilder{}
                    .kernel("before", by_thread(1), launched(5us), ran(12us, 20us))
                    .kernel("mine", by_thread(1), launched(13us), ran(21us, 50us))
                    .kernel("theirs", by_thread(2), on_stream("b"), launched(14us), ran(22us, 90us));
  open(trace, 1, 10us, 60us);
  const RangeLatency range = Analysis(trace, {"request"}).outline().ranges.at(0);
  const JobTimes& times = range.jobs.at(0).times;
  EXPECT_EQ(times.release_lag, 3us);
  EXPECT_EQ(times.start_latency, 11us);
  EXPECT_EQ(times.response, 40us);
  EXPECT_EQ(times.completion, 50us);
  EXPECT_EQ(range.ops_of_other_threads, 1);
}

TEST(RangeAsJob, HasNoCompletionIfItClosesBeforeItsWorkEnds) {
  Trace trace = TraceBuilder{}.kernel("k", by_thread(1), launched(1us), ran(8us, 500us));
  open(trace, 1, 0us, 5us);
  const RangeLatency range = Analysis(trace, {"request"}).outline().ranges.at(0);
  EXPECT_EQ(range.jobs.at(0).times.response, 500us);
  EXPECT_EQ(range.jobs.at(0).times.completion, std::nullopt);
}

TEST(RangeAsJob, ClaimsNoWorkWhereTwoOverlapOnOneThread) {
  Trace trace = TraceBuilder{}.kernel("k", by_thread(1), launched(6us), ran(8us, 9us));
  open(trace, 1, 0us, 20us);
  open(trace, 1, 5us, 30us);
  open(trace, 2, 5us, 30us);
  const RangeLatency range = Analysis(trace, {"request"}).outline().ranges.at(0);
  EXPECT_EQ(range.overlapping, 2);
  for (const RangeSample& job : range.jobs) EXPECT_EQ(job.times.response, std::nullopt);
}

TEST(RecordedTurns, GiveSlicesAndSwitches) {
  Trace trace = TraceBuilder{}
                    .kernel("a", in_process("a"), launched(0us), ran(0us, 320us))
                    .kernel("b", in_process("b"), launched(0us), ran(110us, 210us));
  const ProcessId a = trace.streams[StreamId{0}].process;
  const ProcessId b = trace.streams[StreamId{1}].process;
  trace.turns = {{.process = a, .held = between(0us, 100us)},
                 {.process = b, .held = between(110us, 210us)},
                 {.process = a, .held = between(220us, 320us)}};
  const auto median = [&](Metric metric) {
    const Summary summary = summary_of(trace);
    const SummaryRow* row = find_row(summary, {.device = DeviceId{}}, metric, Stat::p50);
    return row == nullptr ? std::nullopt : std::optional(row->estimate.value);
  };
  EXPECT_EQ(median(Metric::slice_length), 100e3);
  EXPECT_EQ(median(Metric::switch_cost), 10e3);

  trace.turns[1].held.end = at(115us);
  EXPECT_EQ(median(Metric::slice_length), std::nullopt) << "turns of 100 and 5 µs have no common length";
}

}  // namespace
}  // namespace gpuwait::test
