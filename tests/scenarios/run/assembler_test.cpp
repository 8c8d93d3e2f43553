#include "scenarios/run/assembler.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "trace/invariants.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

// The GPU's timer and CUPTI's clock are each ahead of the host's by an amount of their own.
constexpr Nanos timer_lead{1'700'000'000'000'000'001};
constexpr Nanos cupti_lead{1'800'000'000'000'000'003};
constexpr std::uint32_t thread = 77;

Interval between(Nanos start, Nanos end) { return {Time(start), Time(end)}; }
u64 on_timer(Nanos time) { return (time + timer_lead).count(); }
TimerReading timer_at(Nanos time) { return {{time + timer_lead, Time(time), 200ns}, 32ns}; }

Step spin() { return {.action = KernelStep{.symbol = "gpuwait_spin"}, .stream = 0}; }
Step upload() { return {.action = CopyStep{.bytes = 4096}, .stream = 0, .name = "upload"}; }
Step event(EventStep::Use use) { return {.action = EventStep{.use = use, .event = "e"}, .stream = 0}; }

// One task in one process, measured from 1 ms to 11 ms. Its job is one spin kernel.
class Assembly : public testing::Test {
 protected:
  void job(Nanos release, Nanos seen, bool measured = true) {
    log.paced.jobs.push_back({Time(release), Time(seen), 3us, measured});
    activity.ranges.push_back({.thread = thread});
  }

  // A call of 4 µs, which CUPTI sees from the inside.
  void call(Nanos start) {
    log.calls.push_back(between(start, start + 4us));
    activity.calls.push_back({++correlation_, thread, cupti_lead + start + 1us, cupti_lead + start + 3us});
  }

  // What CUPTI saw of the last call.
  void traced(Nanos start, Nanos end, OpKind kind = OpKind::kernel, std::uint64_t node = 0) {
    activity.ops.push_back(
        {.kind = kind,
         .name = static_cast<std::uint32_t>(kind),
         .correlation = correlation_,
         .channel = 5,
         .node = node,
         .start = cupti_lead + start,
         .end = cupti_lead + end,
         .bytes = 4096,
         .shape = {.grid = {2, 1, 1}, .registers = 24},
         .direction = kind == OpKind::copy ? CopyDirection::to_device : CopyDirection::unknown});
  }

  void probed(Nanos start, Nanos end, u32 flags = 0) {
    log.probes.push_back({~on_timer(start), on_timer(end), on_timer(start + 1us), flags});
  }

  void gap(Nanos from, Nanos to, u64 record = 0) {
    log.gaps.push_back({on_timer(from), on_timer(to), record});
  }

  // A job that both instruments saw, and whose kernel ran from 10 to 110 µs after its release.
  void plain_job(Nanos release, bool measured = true) {
    job(release, release + 120us, measured);
    call(release);
    traced(release + 10us, release + 110us);
    probed(release + 11us, release + 109us);
  }

  [[nodiscard]] PassLog pass() const {
    return {.timing = mix.timing,
            .before = timer_at(0s),
            .after = timer_at(1s),
            .processes = {{.pid = 42, .tasks = {log}, .activity = activity}}};
  }

  void assemble(const TrialLog& trial) {
    trace.devices.add({});
    trace.points.add({});
    Assembler(trace).add_together(PointId{}, mix, trial);
    EXPECT_NO_THROW(check_invariants(trace));
  }
  void assemble() { assemble({pass()}); }

  [[nodiscard]] const Op& op(std::size_t index) const {
    if (index >= trace.ops.size()) throw std::out_of_range("there is no such op");
    return trace.ops[static_cast<OpId>(index)];
  }

  // The counters that are not zero.
  [[nodiscard]] Counters raised() const {
    Counters counters = trace.counters;
    std::erase_if(counters, [](const auto& entry) { return entry.second == 0; });
    return counters;
  }

  Mix mix{.timing = {.duration = 10ms, .warmup = 1ms},
          .processes = {{.name = "main"}},
          .tasks = {{.name = "task",
                     .process = "main",
                     .release = {Release::periodic, 1ms},
                     .streams = {{}},
                     .steps = {spin()}}}};
  TaskSpec& task = mix.tasks.front();
  TaskLog log{.thread = thread, .priorities = {-5}, .steps = {{.probe = 0, .shape = {.grid = {2, 1, 1}}}}};
  Activity activity{.names = {"traced_kernel", "copy to device"}, .clock = {{cupti_lead, Time(0s), 50ns}}};
  Trace trace;

 private:
  std::uint32_t correlation_ = 0;
};

TEST_F(Assembly, JoinsTheCallCuptiAndTheProbeOnOneClock) {
  plain_job(2ms);
  assemble();
  ASSERT_EQ(trace.ops.size(), 1U);
  EXPECT_EQ(op(0).launch, between(2000us, 2004us));
  EXPECT_EQ(op(0).ran, between(2010us, 2110us));
  EXPECT_EQ(op(0).probe, (Probe{between(2011us, 2109us), Time(2012us)}));
  EXPECT_EQ(op(0).executing.optional(), 100us);
  EXPECT_EQ(op(0).channel, 5U);
  EXPECT_EQ(trace.names[op(0).name], "traced_kernel");
  EXPECT_EQ(trace.shapes[op(0).shape.value()].registers, 24);
  EXPECT_EQ(trace.streams[op(0).stream].priority, -5);
  EXPECT_EQ(trace.jobs[op(0).job.value()], (Job{TaskId{}, Time(2ms), Time(2120us), 3us}));
  EXPECT_EQ(trace.trials[TrialId{}].windows, std::vector{between(1ms, 11ms)});
  EXPECT_EQ(trace.tasks[TaskId{}].span, 10ms);
  EXPECT_EQ(trace.devices[DeviceId{}].clock, (ClockQuality{32ns, 200ns, 0.0}));
  EXPECT_EQ(raised(), Counters{});
}

TEST_F(Assembly, JoinsByThreadAndCorrelationInAnyOrder) {
  plain_job(0ms, false);
  plain_job(1ms);
  activity.calls.push_back({99, thread - 1, cupti_lead + 1ms, cupti_lead + 1ms});
  activity.ops.push_back({.correlation = 99, .start = cupti_lead, .end = cupti_lead});
  std::ranges::reverse(activity.calls);
  std::ranges::reverse(activity.ops);
  assemble();
  EXPECT_EQ(op(0).ran, between(10us, 110us));
  EXPECT_EQ(op(1).ran, between(1010us, 1110us));
  EXPECT_EQ(op(0).job, std::nullopt) << "a warm-up job keeps its op, but is no sample";
  EXPECT_EQ(trace.jobs.size(), 1U);
}

TEST_F(Assembly, TakesTheTimersDriftOut) {
  activity = {};
  job(500ms, 501ms);
  call(500ms);
  probed(500'060us, 500'160us);
  PassLog drifted = pass();
  drifted.after.reading.other += 100us;
  assemble({drifted});
  EXPECT_LE(abs(op(0).ran.start - Time(500'010us)), 5ns);
  EXPECT_NEAR(trace.devices[DeviceId{}].clock.value().drift_ppm.value(), 100, 1e-6);
}

TEST_F(Assembly, MergesAndClipsGapsAndLeavesTheRestAsExecuting) {
  plain_job(1ms);
  plain_job(2ms);
  gap(2100us, 2200us, 1);
  gap(1030us, 1050us);
  gap(1020us, 1040us);
  gap(1022us, 1025us);
  assemble();
  EXPECT_EQ(trace.gaps,
            (std::vector<Gap>{{OpId{0}, between(1020us, 1050us)}, {OpId{1}, between(2100us, 2110us)}}));
  EXPECT_EQ(op(0).executing.optional(), 70us);
  EXPECT_EQ(op(1).executing.optional(), 90us);
}

TEST_F(Assembly, TakesALongWaitBeforeTheFirstBlockForAGap) {
  job(1ms, 4ms);
  call(1ms);
  traced(1010us, 3101us);
  probed(3000us, 3100us);
  assemble();
  EXPECT_EQ(trace.gaps, (std::vector<Gap>{{OpId{}, between(1010us, 3000us)}}));
  EXPECT_EQ(op(0).executing.optional(), 101us);
}

TEST_F(Assembly, LeavesExecutingUnknownWhereGapsWereLost) {
  plain_job(1ms);
  log.probes.back().flags = op_lost_gaps | op_gave_up;
  log.gaps_dropped = 4;
  gap(1020us, 1040us);
  assemble();
  EXPECT_EQ(op(0).executing, std::nullopt);
  EXPECT_TRUE(trace.gaps.empty());
  EXPECT_EQ(raised(), (Counters{{counter::gaps_dropped, 4}, {counter::kernels_past_deadline, 1}}));
}

TEST_F(Assembly, FallsBackOnTheProbeAndCountsWhatCuptiLost) {
  plain_job(1ms);
  activity = {.clock = activity.clock, .records_dropped = 3, .ops_without_times = 2};
  assemble();
  EXPECT_EQ(op(0).ran, between(1011us, 1109us));
  EXPECT_EQ(raised(), (Counters{{counter::records_dropped, 3},
                                {counter::ops_without_times, 2},
                                {counter::ops_without_launch, 1},
                                {counter::job_ranges_missing, 1},
                                {counter::kernels_only_probed, 1}}));
}

TEST_F(Assembly, MarksAJobWhoseKernelNoInstrumentSaw) {
  job(1ms, 2ms);
  call(1ms);
  log.probes.emplace_back();
  assemble();
  EXPECT_TRUE(trace.ops.empty());
  EXPECT_FALSE(trace.jobs[JobId{}].whole);
  EXPECT_EQ(raised(), (Counters{{counter::ops_missing, 1}}));
}

TEST_F(Assembly, CountsAStartBeforeTheLaunchAndDoesNotClampIt) {
  plain_job(1ms);
  activity.ops.back().start = cupti_lead + 999us;
  assemble();
  EXPECT_EQ(op(0).ran.start, Time(999us));
  EXPECT_EQ(raised(), (Counters{{counter::ops_before_launch, 1}}));
}

class CopyThenKernel : public Assembly {
 protected:
  CopyThenKernel() {
    task.steps = {upload(), spin(), {.action = SyncStep{}, .stream = 0, .name = "drain"}};
    log.steps = {{}, log.steps.front(), {}};
    job(1ms, 2ms);
    probed(1101us, 1199us);
  }

  void launch_one_by_one() {
    call(1000us);
    traced(1020us, 1090us, OpKind::copy);
    call(1005us);
    traced(1100us, 1200us);
    call(1010us);
  }
};

TEST_F(CopyThenKernel, GiveAnOpEachAndAHostStep) {
  launch_one_by_one();
  assemble();
  ASSERT_EQ(trace.ops.size(), 2U);
  EXPECT_EQ(op(0).kind, OpKind::copy);
  EXPECT_EQ(op(0).bytes, 4096);
  EXPECT_EQ(op(0).direction, CopyDirection::to_device);
  EXPECT_EQ(op(0).shape, std::nullopt);
  EXPECT_EQ(trace.names[op(0).step.value()], "upload");
  EXPECT_EQ(op(1).ran, between(1100us, 1200us));
  EXPECT_EQ(op(1).bytes, std::nullopt);
  EXPECT_EQ(trace.host_steps.at(0).call, between(1010us, 1014us));
  EXPECT_EQ(trace.names[trace.host_steps.at(0).step], "drain");
}

TEST_F(CopyThenKernel, ShowOnlyTheKernelWithoutCupti) {
  launch_one_by_one();
  activity = {};
  assemble();
  ASSERT_EQ(trace.ops.size(), 1U);
  EXPECT_EQ(trace.names[op(0).name], "gpuwait_spin");
  EXPECT_EQ(op(0).ran, between(1101us, 1199us));
  EXPECT_EQ(op(0).channel, std::nullopt);
  EXPECT_FALSE(trace.jobs[JobId{}].whole);
  EXPECT_EQ(raised(), (Counters{{counter::ops_unobserved, 1}}));
  EXPECT_FALSE(trace.counters.contains(counter::records_dropped));
}

TEST_F(CopyThenKernel, AreMatchedToAGraphsNodesInTheOrderOfTheirMaking) {
  task.graph = GraphMode::plain;
  call(1ms);
  traced(1100us, 1200us, OpKind::kernel, 8);
  traced(1300us, 1400us, OpKind::copy, 7);
  assemble();
  EXPECT_EQ(op(0).ran, between(1300us, 1400us));
  EXPECT_EQ(op(1).ran, between(1100us, 1200us));
  EXPECT_EQ(op(0).launch, op(1).launch);
  EXPECT_EQ(raised(), Counters{});
}

TEST_F(CopyThenKernel, AreNotGuessedAtWhenANodeIsMissing) {
  task.graph = GraphMode::plain;
  call(1ms);
  traced(1100us, 1200us, OpKind::kernel, 8);
  assemble();
  EXPECT_EQ(op(0).ran, between(1101us, 1199us));
  EXPECT_EQ(raised(), (Counters{{counter::ops_missing, 1}, {counter::kernels_only_probed, 1}}));
}

TEST_F(Assembly, KeepsItsOwnStreamNamesAndLeavesOutWorkThatNoStepLaunched) {
  plain_job(1ms);
  activity.ops.back().stream = {1, 7};
  activity.ops.push_back({.correlation = 99, .start = cupti_lead, .end = cupti_lead});
  assemble();
  ASSERT_EQ(trace.streams.size(), 1U);
  EXPECT_EQ(trace.streams[op(0).stream].name, "task");
  EXPECT_EQ(trace.streams[op(0).stream].number, std::nullopt);
  EXPECT_EQ(trace.ops.size(), 1U);
  EXPECT_EQ(op(0).correlation, std::nullopt);
  EXPECT_EQ(op(0).call, std::nullopt);
  EXPECT_EQ(raised(), Counters{});
}

TEST_F(Assembly, HasNoCallsForTheEventStepsOfAGraph) {
  task.graph = GraphMode::plain;
  task.steps = {event(EventStep::Use::record), spin(), event(EventStep::Use::wait)};
  log.steps = {{}, log.steps.front(), {}};
  plain_job(1ms);
  assemble();
  EXPECT_TRUE(op(0).in_graph);
  EXPECT_EQ(op(0).ran, between(1010us, 1110us));
  EXPECT_TRUE(trace.calls.empty());
}

TEST_F(Assembly, LinksAWaitToARecordThatAnotherThreadMadeDuringIt) {
  task.steps = {event(EventStep::Use::wait)};
  TaskSpec recorder = task;
  recorder.name = "recorder";
  recorder.steps = {event(EventStep::Use::record)};
  mix.tasks.push_back(recorder);
  activity = {};
  job(1ms, 2ms);
  job(2ms, 3ms);
  log.calls = {between(1000us, 1100us), between(2200us, 2210us)};
  PassLog both = pass();
  log.task = 1;
  log.thread = thread + 1;
  log.calls = {between(1050us, 1060us), between(2050us, 2060us)};
  both.processes.front().tasks.push_back(log);
  assemble({both, both});

  std::vector<Time> awaited;
  for (const Call& wait : trace.calls) {
    if (wait.kind != CallKind::stream_wait) continue;
    const Call& record = trace.calls[wait.record.value()];
    EXPECT_EQ(trace.streams[wait.stream.value()].name, "task");
    EXPECT_EQ(trace.streams[record.stream.value()].name, "recorder");
    EXPECT_EQ(index_of(*wait.record) / 4, index_of(trace.calls.id_of(wait)) / 4) << "they are of one pass";
    awaited.push_back(record.ran.start);
  }
  EXPECT_EQ(awaited, (std::vector{Time(1050us), Time(2050us), Time(1050us), Time(2050us)}));
}

TEST_F(Assembly, KeepsAllocationsAndTheOverheadsOfItsOwnThreads) {
  task.steps = {{.action = AllocationStep{.bytes = 64}}};
  job(1ms, 2ms);
  call(1ms);
  for (const std::uint32_t on : {thread, thread + 1}) {
    activity.overheads.push_back({CallKind::module_load, 0, on, cupti_lead + 2ms, cupti_lead + 3ms});
  }
  assemble();
  ASSERT_EQ(trace.calls.size(), 2U);
  EXPECT_EQ(trace.calls[CallId{0}].kind, CallKind::allocation);
  EXPECT_EQ(trace.names[trace.calls[CallId{0}].name], "cudaMalloc");
  EXPECT_EQ(trace.calls[CallId{1}].kind, CallKind::module_load);
  EXPECT_EQ(trace.calls[CallId{1}].ran, between(2ms, 3ms));
  EXPECT_EQ(raised(), Counters{});
}

TEST_F(Assembly, MarksTheCreationOfAContextOnceBesideTheStepsOwnName) {
  task.steps = {{.action = ContextStep{}, .name = "open"}};
  job(1ms, 2ms);
  call(1ms);
  assemble();
  ASSERT_EQ(trace.host_steps.size(), 2U);
  EXPECT_FALSE(trace.host_steps[0].creates_context);
  EXPECT_TRUE(trace.host_steps[1].creates_context);
  EXPECT_EQ(trace.names[trace.host_steps[1].step], "context creation");
}

TEST_F(Assembly, MarksOnlyTheTaskThatOutlastedTheOthers) {
  plain_job(1ms);
  mix.processes.front().copies = 2;
  PassLog two = pass();
  two.processes.push_back(two.processes.front());
  two.processes.back().tasks.front().paced.outlasted = true;
  assemble({two});
  EXPECT_FALSE(trace.tasks[TaskId{0}].outlasted);
  EXPECT_TRUE(trace.tasks[TaskId{1}].outlasted);
  EXPECT_EQ(trace.provenance.notes.size(), 1U);
}

TEST_F(Assembly, UnpacksTheBlocksOfTheJobsThatKeptThem) {
  plain_job(1ms);
  plain_job(2ms);
  const auto block = [](Nanos start, u64 length, u64 sm) {
    return BlockRecord{on_timer(start), (length << block_sm_bits) | sm};
  };
  log.blocks = {{.job = 1, .blocks = {block(2011us, 50'000, 131), block(2012us, 97'000, 0)}}};
  assemble();
  const OpBlocks expected{OpId{1}, {{between(2011us, 2061us), 131}, {between(2012us, 2109us), 0}}};
  EXPECT_EQ(trace.blocks, std::vector{expected});
}

TEST_F(Assembly, KeepsJobsThatWereNeverLaunched) {
  plain_job(1ms);
  log.paced.never_launched = {Time(2ms), Time(3ms)};
  assemble();
  ASSERT_EQ(trace.jobs.size(), 3U);
  EXPECT_EQ(trace.jobs[JobId{2}], (Job{.release = Time(3ms)}));
  EXPECT_EQ(raised(), (Counters{{counter::jobs_never_launched, 2}}));
}

TEST_F(Assembly, SpansBackToBackJobsFromEndToEnd) {
  task.release = {};
  plain_job(900us, false);
  plain_job(1020us);
  plain_job(1140us);
  plain_job(11ms, false);
  assemble();
  EXPECT_EQ(trace.tasks[TaskId{}].span, 240us);
}

TEST_F(Assembly, GivesEachPassOfRoundsAWindowAroundItsMeasuredJobs) {
  mix.timing = {.rounds = 1};
  task.release = {Release::rounds};
  plain_job(1ms, false);
  plain_job(2ms);
  const PassLog first = pass();
  log.paced.jobs.back().seen = Time(3ms);
  assemble({first, pass()});
  EXPECT_EQ(trace.trials[TrialId{}].windows, (std::vector{between(2ms, 2120us), between(2ms, 3ms)}));
  ASSERT_EQ(trace.tasks.size(), 1U);
  EXPECT_EQ(trace.tasks[TaskId{}].span, 1120us);
}

TEST_F(Assembly, NumbersCopiesAndSharesANamedStreamOnlyInsideAProcess) {
  mix.processes.front().copies = task.copies = 2;
  task.streams.front().shared_name = "common";
  PassLog copies = pass();
  copies.processes.front().tasks.push_back(log);
  copies.processes.front().tasks.back().copy = 1;
  copies.processes.push_back(copies.processes.front());
  assemble({copies});
  ASSERT_EQ(trace.tasks.size(), 4U);
  for (const Task& each : trace.tasks) EXPECT_EQ(each.copy, index_of(trace.tasks.id_of(each)));
  ASSERT_EQ(trace.streams.size(), 2U);
  EXPECT_EQ(trace.processes[trace.streams[StreamId{1}].process].name, "main#1");
}

}  // namespace
}  // namespace gpuwait::test
