#include <cstdlib>
#include <map>
#include <sstream>

#include "tests/collectors/import/import_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

class RealTraces : public ImportTest {
 protected:
  void SetUp() override {
    const char* const named = std::getenv("GPUWAIT_TRACES");
    if (named == nullptr || *named == '\0')
      GTEST_SKIP() << "GPUWAIT_TRACES does not name a folder of real traces";
    traces = named;
  }

  [[nodiscard]] Trace open(const std::string& name) const { return open_trace(traces / name); }

  // The cells of expected.csv, without its header.
  [[nodiscard]] std::vector<std::vector<std::string>> expected() const {
    std::ifstream csv(traces / "expected.csv");
    std::string line;
    std::getline(csv, line);
    EXPECT_THAT(line, testing::StartsWith("file,kernels,copies,memsets,kernel_ns,"));
    std::vector<std::vector<std::string>> rows;
    while (std::getline(csv, line)) {
      std::istringstream cells(line);
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    EXPECT_FALSE(rows.empty());
    return rows;
  }

  std::filesystem::path traces;
};

TEST_F(RealTraces, HaveEveryExpectedCountAndSum) {
  for (const auto& row : expected()) {
    SCOPED_TRACE(row.at(0));
    std::map<OpKind, std::int64_t> counts;
    Nanos kernel_time{};
    for (const Op& op : open(row.at(0)).ops) {
      ++counts[op.kind];
      if (op.kind == OpKind::kernel) kernel_time += op.ran.length();
    }
    EXPECT_EQ(counts[OpKind::kernel], std::stoll(row.at(1)));
    EXPECT_EQ(counts[OpKind::copy], std::stoll(row.at(2)));
    EXPECT_EQ(counts[OpKind::memset], std::stoll(row.at(3)));
    EXPECT_EQ(kernel_time.count(), std::stoll(row.at(4)));
  }
}

TEST_F(RealTraces, SurviveBeingSaved) {
  for (const auto& row : expected()) {
    const Trace trace = open(row.at(0));
    TraceOutput(file).write(trace);
    EXPECT_TRUE(open_trace(file) == trace) << row.at(0);
  }
}

TEST_F(RealTraces, AlexnetKernelStarts27MicrosecondsAfterItsLaunch) {
  const Trace trace = open("public/kineto_a100_alexnet_syncs.json.gz");
  const auto op = std::ranges::find(trace.ops, 5597U, &Op::correlation);
  ASSERT_NE(op, trace.ops.end());
  EXPECT_EQ(op->ran.start - op->launch.value().start, 27us);
  EXPECT_THAT(trace.provenance.evidence, Not(Contains(evidence::event_waits)));
}

TEST_F(RealTraces, AwaitedKernelEndedLongBeforeTheWait) {
  const Trace trace = open("public/kineto_a100_event_sync_3streams.json.gz");
  const Call wait = calls_of(trace, CallKind::stream_wait).at(0);
  const Call& record = trace.calls[wait.record.value()];
  Time awaited_end{};
  for (const Op& op : trace.ops) {
    if (op.stream == record.stream && op.launch.value().start < record.ran.start) {
      awaited_end = std::max(awaited_end, op.ran.end);
    }
  }
  EXPECT_EQ(std::chrono::round<std::chrono::milliseconds>(wait.ran.start - awaited_end), 19ms);
}

TEST_F(RealTraces, BertKeepsItsGpuBusyToTheNanosecond) {
  std::vector<Interval> runs;
  for (const Op& op : open("public/kineto_h100_bert.json.gz").ops) runs.push_back(op.ran);
  std::ranges::sort(runs);
  Time reached = runs.at(0).start;
  Nanos busy{};
  for (const Interval& ran : runs) {
    busy += std::max(ran.end, reached) - std::max(ran.start, reached);
    reached = std::max(reached, ran.end);
  }
  EXPECT_EQ(busy, 309'437ns);
  EXPECT_EQ(reached - runs.front().start, 3'907'825ns);
}

TEST_F(RealTraces, SlicedKernelsExecuteForHalfOfTheirDuration) {
  const Trace trace = open("planted/nsys-slices2.sqlite.gz");
  std::map<OpId, Nanos> off;
  for (const Gap& gap : trace.gaps) off[gap.op] += gap.off.length();
  ASSERT_EQ(off.size(), 2U);
  for (const auto& [id, gaps] : off) {
    const Op& op = trace.ops[id];
    EXPECT_EQ(std::chrono::floor<std::chrono::milliseconds>(op.ran.length()), 212ms);
    EXPECT_EQ(op.executing.value() + gaps, op.ran.length());
    // The truth is 100 ms, and turns include part of each switch.
    EXPECT_GE(op.executing.value(), 100ms);
    EXPECT_LE(op.executing.value(), 105ms);
  }
}

TEST_F(RealTraces, NsightLinksTheVictimsWaitToTheHog) {
  const Trace trace = open("planted/nsys-event.sqlite.gz");
  const Op& victim = op_named(trace, "victim");
  const Call wait = calls_of(trace, CallKind::stream_wait).at(0);
  EXPECT_EQ(wait.stream, victim.stream);
  EXPECT_EQ(trace.calls[wait.record.value()].stream, op_named(trace, "hog").stream);
  EXPECT_EQ(victim.ran.start - victim.launch.value().start, 9'983'178ns);
  EXPECT_EQ(trace.shapes[op_named(trace, "hog").shape.value()],
            (Shape{.block = {1024, 1, 1}, .registers = 16, .shared_memory = 0, .carveout = 8192}));
}

TEST_F(RealTraces, PytorchHasNoLinkWhereItWroteMinusOne) {
  const Trace trace = open("planted/torch-event.json.gz");
  const Call wait = calls_of(trace, CallKind::stream_wait).at(0);
  EXPECT_EQ(wait.stream, op_named(trace, "cos").stream);
  EXPECT_FALSE(wait.record);
}

TEST_F(RealTraces, BothFormatsGiveOneGpuTheSameLimits) {
  const Device stated = open("planted/nsys-none.sqlite.gz").devices[DeviceId{}];
  EXPECT_EQ(stated.uuid, "GPU-0126743c-938c-153f-cc26-8ec199d89564");
  EXPECT_EQ(stated.limits.value().sms, 132);
  EXPECT_EQ(open("planted/torch-event.json.gz").devices[DeviceId{}].limits, stated.limits);
}

}  // namespace
}  // namespace gpuwait
