#include "collectors/join/merge.hpp"

#include <gtest/gtest.h>

#include "tests/support/trace_builder.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::test {
namespace {

struct Source {
  std::int64_t pid = 1;
  const char* uuid = "GPU-a";
  Nanos zero = 1s;
  const char* clock = "boot-1";
  const char* host = "node";
};

// One kernel from 10 to 20 µs with a gap, and a sync that waits for an event.
Trace recorded(const Source& source) {
  const std::string process = "app:" + std::to_string(source.pid);
  Trace trace =
      TraceBuilder{}.kernel("k", in_process(process), launched(1us), ran(10us, 20us), off_gpu(12us, 13us));
  trace.ops[OpId{}].probe.reset();
  const ProcessId id = trace.streams[StreamId{}].process;
  trace.processes[id].pid = source.pid;
  trace.devices[DeviceId{}].uuid = source.uuid;
  const CallId record = trace.calls.add(
      {.kind = CallKind::event_record, .process = id, .ran = between(2us, 3us), .stream = StreamId{}});
  trace.calls.add({.kind = CallKind::event_sync, .process = id, .ran = between(4us, 21us), .record = record});
  trace.ranges.push_back({.process = id, .open = between(0us, 22us)});
  trace.counters[counter::records_dropped] = 2;
  trace.provenance.origin = Origin{source.clock, source.zero};
  if (source.host != nullptr) trace.provenance.host = source.host;
  return trace;
}

bool joins(const Source& a, const Source& b) { return joins_timeline(recorded(a), std::vector{recorded(b)}); }

TEST(Merge, CountsFromTheEarliestZeroAndKeepsEveryLink) {
  const Trace trace = merged({recorded({.pid = 2, .zero = 1s + 5ms}), recorded({})});
  check_invariants(trace);
  EXPECT_EQ(trace.provenance.origin.value().zero, 1s);
  const Op& late = trace.ops[OpId{1}];
  EXPECT_EQ(late.ran, between(5010us, 5020us));
  EXPECT_EQ(late.launch.value().start, at(5001us));
  EXPECT_EQ(trace.gaps.at(1), (Gap{OpId{1}, between(5012us, 5013us)}));
  EXPECT_EQ(trace.processes[trace.streams[late.stream].process].pid, 2);
  EXPECT_EQ(trace.calls[trace.calls[CallId{3}].record.value()].stream, late.stream);
  EXPECT_EQ(trace.ranges.at(1).open, between(5000us, 5022us));
  EXPECT_EQ(trace.counters.at(counter::records_dropped), 4);
  EXPECT_EQ(trace.devices.size(), 1);
}

TEST(Merge, MovesSamplesWithTheirProcessAndKeepsTheirStacks) {
  const auto sampled = [](const Source& source, const std::string& function) {
    Trace trace = recorded(source);
    const NameId name = trace.names.add(function);
    trace.samples.push_back({.process = trace.streams[StreamId{}].process,
                             .seen = between(5us, 6us),
                             .stack = trace.stacks.add({{}, trace.code.add({name, name, 3})})});
    return trace;
  };
  const Trace trace = merged({sampled({}, "early"), sampled({.pid = 2, .zero = 1s + 5ms}, "late")});
  check_invariants(trace);
  const ThreadSample& late = trace.samples.at(1);
  EXPECT_EQ(late.seen, between(5005us, 5006us));
  EXPECT_EQ(trace.processes[late.process].pid, 2);
  EXPECT_EQ(trace.names[trace.code[trace.stacks[late.stack.value()].code].function], "late");
}

TEST(Merge, TellsGpusApartByUuidWhenEachProcessCallsItsOwnZero) {
  const Trace trace = merged({recorded({}), recorded({.pid = 2, .uuid = "GPU-b"}), recorded({.pid = 3})});
  std::vector<int> ordinals;
  for (const Op& op : trace.ops) ordinals.push_back(trace.devices[trace.streams[op.stream].device].ordinal);
  EXPECT_EQ(ordinals, (std::vector{0, 1, 0}));
}

TEST(Merge, MakesOneProcessOfItsWindowsAndTwoOfTwoContainers) {
  EXPECT_EQ(merged({recorded({}), recorded({.zero = 2s})}).streams.size(), 1);
  EXPECT_EQ(merged({recorded({}), recorded({.host = "other"})}).streams.size(), 2);
}

TEST(Timeline, IsOneBootsOrOneHostsUnixTime) {
  constexpr const char* unix_time = Origin::unix_time;
  EXPECT_TRUE(joins({}, {.pid = 2}));
  EXPECT_TRUE(joins({}, {.host = "a container"}));
  EXPECT_FALSE(joins({}, {.pid = 2, .clock = "boot-2"}));
  EXPECT_TRUE(joins({.clock = unix_time}, {.pid = 2, .uuid = "", .clock = unix_time}));
  EXPECT_FALSE(joins({.clock = unix_time}, {.pid = 2, .uuid = "GPU-b", .clock = unix_time, .host = "other"}));
  EXPECT_FALSE(joins({.uuid = "", .clock = unix_time, .host = nullptr},
                     {.pid = 2, .uuid = "", .clock = unix_time, .host = nullptr}));
}

TEST(Timeline, NeverHoldsTheSameWorkTwice) {
  EXPECT_FALSE(joins({}, {}));
  EXPECT_TRUE(joins({}, {.zero = 2s}));
}

}  // namespace
}  // namespace gpuwait::test
