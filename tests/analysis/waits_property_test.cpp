#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "analysis/analysis.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "collectors/join/merge.hpp"
#include "tests/support/trace_builder.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::test {
namespace {

// Ops that often start just as another ends, so that every rule has something to find. Each has its own name.
Trace random_program(std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(engine() % limit); };
  TraceBuilder builder;
  std::vector<Nanos> ends{0us};
  std::map<std::string, Nanos> free_at;
  Nanos now{};
  for (int i = 0; i < 60; ++i) {
    const std::uint32_t number = below(4);
    const std::string stream = std::to_string(number);
    const Nanos call(1000 + below(below(8) == 0 ? 400'000 : 5000));
    if (i > 0 && below(3) == 0) {
      builder.call(static_cast<CallKind>(below(10)), now, now + call, stream);
      now += below(2) == 0 ? call : 1ns;
    }
    const Nanos start = std::max({now + 3us, free_at[stream], ends[below(ends.size())]}) + Nanos(below(3000));
    free_at[stream] = ends.emplace_back(start + Nanos(below(700'000)));
    builder.op(below(5) == 0 ? OpKind::copy : OpKind::kernel, std::to_string(i),
               {on_stream(stream), in_process(number == 3 && seed % 2 == 0 ? "other" : "main"),
                with_priority(-static_cast<int>(number % 2)), of_kind(static_cast<StreamKind>(number)),
                in_channel(below(3)), by_thread(1 + below(2)),
                shaped(1 + below(60), 128 << below(4), 8192 << below(3)), launched(now, call),
                ran(start, free_at[stream])});
    now += call + Nanos(1 + below(100'000));
  }
  Trace trace = builder;
  trace.provenance.evidence = {evidence::blocking_calls};
  trace.provenance.origin = Origin{};
  trace.devices[DeviceId{}].uuid = "GPU-a";
  return trace;
}

using Rows = std::map<std::string, std::vector<std::string>>;

// By op name, for the first GPU, with times counted from the op's start.
Rows rows_of(Trace program) {
  const Analysis analysis(std::move(program));
  const Trace& trace = analysis.trace();
  const Waits& waits = analysis.waits();
  const auto name = [&](const Op* op) { return op == nullptr ? "" : trace.names[op->name]; };
  Rows rows;
  for (const Op& op : trace.ops) {
    if (trace.devices[trace.streams[op.stream].device].uuid != "GPU-a") continue;
    for (const Wait& wait : waits.of(op)) {
      rows[name(&op)].push_back(testing::PrintToString(
          std::tuple((wait.when.start - op.ran.start).count(), wait.when.length().count(),
                     name_of(wait.cause), name(wait.blocker), name_of(wait.root), name(wait.root_blocker))));
    }
  }
  return rows;
}

TEST(WaitProperties, SegmentsFillEachPhaseExactly) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Analysis analysis(random_program(seed));
    const Trace& trace = analysis.trace();
    check_invariants(trace);
    const TraceIndex& index = analysis.index();
    const Waits& waits = analysis.waits();
    for (const Op& op : trace.ops) {
      std::map<Phase, Nanos> sums;
      std::optional<Time> last;
      for (const Wait& wait : waits.of(op)) {
        RC_ASSERT(wait.when.length() > 0ns);
        if (last)
          RC_ASSERT((wait.phase == Phase::running ? *last <= wait.when.start : *last == wait.when.start));
        RC_ASSERT(wait.blocker != &op);
        last = wait.when.end;
        // A starved kernel is on the GPU, so that time is a part of its executing.
        if (wait.phase != Phase::running || wait.cause != Cause::outranked)
          sums[wait.phase] += wait.when.length();
        RC_ASSERT(wait.when.end <= op.ran.end);
      }
      RC_ASSERT(sums[Phase::queued] == op.ran.start - op.launch.value().start);
      RC_ASSERT(sums[Phase::running] == op.ran.length() - index.executing(op).value());
    }
  }));
}

// The bounds come from the trace's rows alone, and not from the graph that the rules read.
TEST(WaitProperties, TimeBeforeALaunchRunsFromWhenItsThreadAndStreamWereFree) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Analysis analysis(random_program(seed));
    const Trace& trace = analysis.trace();
    std::map<std::pair<ProcessId, std::uint32_t>, Time> last_launches;
    std::map<StreamId, Time> last_ends;
    for (const Op& op : trace.ops) {
      const std::pair thread(trace.streams[op.stream].process, op.thread.value());
      Nanos expected{};
      if (last_launches.contains(thread))
        expected = op.launch->start - std::max(last_launches[thread], last_ends[op.stream]);
      Nanos sum{};
      for (const Wait& wait : analysis.waits().of(op))
        sum += wait.phase == Phase::before_launch ? wait.when.length() : 0ns;
      RC_ASSERT(sum == std::max(expected, 0ns));
      last_launches[thread] = op.launch->start;
      last_ends[op.stream] = op.ran.end;
    }
  }));
}

TEST(WaitProperties, TheOrderOfRecordsChangesNothing) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Trace trace = random_program(seed);
    Trace shuffled = trace;
    std::shuffle(shuffled.ops.begin(), shuffled.ops.end(), std::mt19937_64(seed));
    std::ranges::reverse(shuffled.calls);
    for (Call& call : shuffled.calls) {
      if (call.record) call.record = static_cast<CallId>(trace.calls.size() - 1 - index_of(*call.record));
    }
    RC_ASSERT(rows_of(shuffled) == rows_of(trace));
  }));
}

TEST(WaitProperties, NeitherDoesTheClocksZero) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Trace trace = random_program(seed);
    for (const Nanos zero : {Nanos(-1000h), Nanos(7ms)}) {
      Trace shifted{.provenance = trace.provenance};
      shifted.provenance.origin = Origin{.zero = zero};
      append(shifted, trace);
      RC_ASSERT(rows_of(shifted) == rows_of(trace));
    }
  }));
}

TEST(WaitProperties, NeitherDoesWorkOnAnotherGpu) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Trace elsewhere = random_program(seed + 1);
    elsewhere.devices[DeviceId{}].uuid = "GPU-b";
    for (Process& process : elsewhere.processes) process.pid = 2;
    RC_ASSERT(rows_of(merged({random_program(seed), elsewhere})) == rows_of(random_program(seed)));
  }));
}

TEST(DeepQueue, IsOneProblemAndAFewRowsAnOp) {
  TraceBuilder builder;
  builder.kernel("hog", on_stream("a"), shaped(20, 1024), launched(0us), ran(5us, 100ms));
  for (int i = 0; i < 1000; ++i) {
    builder.kernel("queued", on_stream("b"), shaped(1, 32), launched(10us + i * 4us),
                   ran(100ms + i * 10us, 100ms + i * 10us + 9us));
  }
  const Analysis analysis(builder);
  const Trace& trace = analysis.trace();
  const Waits& waits = analysis.waits();
  for (const Op& op : trace.ops) EXPECT_LE(waits.of(op).size(), 4);
  EXPECT_EQ(waits.of(trace.ops[OpId{1000}]).front().root, Cause::sm_full);
  const Diagnosis diagnosis = diagnose(analysis.index(), waits, [](const Op&) { return true; }, 5);
  ASSERT_EQ(diagnosis.findings.size(), 1);
  EXPECT_EQ(diagnosis.findings[0].ops, 1);
  EXPECT_LT(diagnosis.findings[0].total, 100ms);
}

TEST(ManyStreams, HaveAFewRowsAnOp) {
  TraceBuilder builder;
  for (int i = 0; i < 1000; ++i) {
    const Nanos start = 5us + (i / 128) * 10ms + (i % 128) * 4us;
    builder.kernel("k", on_stream(std::to_string(i + 100)), with_priority(0), shaped(1, 32),
                   launched(i * 4us), ran(start, start + 10ms));
  }
  const Analysis analysis(builder);
  const Trace& trace = analysis.trace();
  const Waits& waits = analysis.waits();
  for (const Op& op : trace.ops) EXPECT_LE(waits.of(op).size(), 12);
  EXPECT_EQ(waits.of(trace.ops[OpId{999}]).back().cause, Cause::kernel_limit);
}

TEST(SlowOp, IsComparedWithItselfAloneUnlessThatVaries) {
  const auto slow = [](Nanos second_alone) {
    const Trace trace = TraceBuilder{}
                            .kernel("k", ran(0ms, 1ms))
                            .kernel("k", ran(2ms, 2ms + second_alone))
                            .kernel("k", ran(10ms, 13ms))
                            .kernel("neighbour", on_stream("b"), ran(9ms, 14ms));
    const std::vector<SlowOps> found = find_slow_ops(TraceIndex(trace), [](const Op&) { return true; });
    return found.empty() ? 0ns : found[0].lost;
  };
  EXPECT_EQ(slow(1ms), 2ms);
  EXPECT_EQ(slow(2ms), 0ms);
}

TEST(SlowOp, DoesNotRestOnOneRunAlone) {
  const Trace trace = TraceBuilder{}
                          .kernel("k", ran(0ms, 1ms))
                          .kernel("k", ran(10ms, 13ms))
                          .kernel("neighbour", on_stream("b"), ran(9ms, 14ms));
  EXPECT_TRUE(find_slow_ops(TraceIndex(trace), [](const Op&) { return true; }).empty());
}

}  // namespace
}  // namespace gpuwait::test
