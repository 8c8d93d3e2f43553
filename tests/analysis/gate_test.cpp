#include "analysis/gate/gate.hpp"

#include <gmock/gmock.h>

#include "analysis/gate/samples.hpp"
#include "tests/support/gate_fixture.hpp"
#include "tests/support/gated_traces.hpp"
#include "tests/support/summary_of.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Budget at_most(Nanos max, Stat stat = Stat::p99, const char* task = "urgent") {
  return {.measure = MetricMeasure{Metric::start_latency, stat, Subject{task}},
          .max = static_cast<double>(max.count())};
}

const Check& first_with(const Judgement& judgement, Outcome outcome, const std::string& task) {
  for (const Check& check : judgement.checks) {
    const auto& subject = std::get<MetricMeasure>(check.criterion.measure).subject;
    if (check.outcome == outcome && (subject ? subject->task : check.criterion.selector->text) == task)
      return check;
  }
  throw std::out_of_range("no such check of " + task);
}

TEST_F(Gate, ABudgetNeedsTheWholeIntervalOnOneSide) {
  const Trace trace = gated_trace();
  EXPECT_EQ(within(trace, at_most(600us, Stat::p50)).outcome, Outcome::pass);
  EXPECT_EQ(within(trace, at_most(505us, Stat::p50)).outcome, Outcome::undecided);
  const Check failed = within(trace, at_most(400us, Stat::p50));
  EXPECT_EQ(failed.outcome, Outcome::fail);
  EXPECT_EQ(failed.causes.at(0).cause, "sm_full");
  EXPECT_EQ(failed.causes.at(0).blocker, "batch");
}

TEST_F(Gate, SaysExactlyHowManySamplesAQuantileNeeds) {
  for (const auto& [stat, needed] :
       {std::pair{Stat::p50, 6}, {Stat::p90, 36}, {Stat::p99, 368}, {Stat::p99_9, 3688}}) {
    const Check thin = within(gated_trace({.jobs = needed - 1}), at_most(1s, stat));
    EXPECT_EQ(thin.outcome, Outcome::undecided);
    EXPECT_EQ(thin.samples_needed, needed);
    EXPECT_EQ(within(gated_trace({.jobs = needed}), at_most(1s, stat)).outcome, Outcome::pass);
  }
}

TEST_F(Gate, WhatMatchesNothingNeverPasses) {
  EXPECT_EQ(within(gated_trace(), at_most(1s, Stat::p99, "urgnet")).outcome, Outcome::undecided);
  Budget budget{.measure = MetricMeasure{Metric::duration, Stat::p50}, .max = 1e9};
  for (const auto kind : {Selector::Kind::pattern, Selector::Kind::range}) {
    budget.selector = {kind, "gemm"};
    EXPECT_EQ(within(gated_trace({.scenario = false}), budget).outcome, Outcome::undecided);
  }
  budget.selector = {Selector::Kind::pattern, "^urg|atch$"};
  EXPECT_EQ(within(gated_trace({.scenario = false}), budget).measured.value().samples, 4000);
  budget.where = [](const Point& /*point*/) { return false; };
  EXPECT_THAT(within(gated_trace(), budget).reason, HasSubstr("`where` fits no point"));
}

TEST_F(Gate, AnUnchangedOrFasterRunPasses) {
  const Judgement same = against(gated_trace({.seed = 2}), gated_trace());
  EXPECT_EQ(same.standing.outcome, Outcome::pass);
  EXPECT_EQ(same.checks.size(), 8);
  EXPECT_EQ(against(gated_trace({.block_time = 500us}), gated_trace()).standing.outcome, Outcome::pass);
}

TEST_F(Gate, LongerBlocksFailAndAreBlamed) {
  for (const bool scenario : {true, false}) {
    const Judgement judgement = against(gated_trace({.block_time = 1250us, .scenario = scenario, .seed = 2}),
                                        gated_trace({.scenario = scenario}));
    const Check& urgent = first_with(judgement, Outcome::fail, "urgent");
    const CausePart& grown = urgent.causes.at(0);
    EXPECT_EQ(grown.cause, "sm_full");
    EXPECT_EQ(grown.blocker, "batch");
    EXPECT_NEAR(grown.growth(), urgent.change.value().difference.value, 15'000);
    EXPECT_EQ(first_with(judgement, Outcome::fail, "batch").causes.at(0).cause, own_work);
  }
}

TEST_F(Gate, TheToleranceIsTheGreaterOfAShareAndATime) {
  const Trace slower = gated_trace({.block_time = 1250us});
  EXPECT_EQ(against(slower, gated_trace(), {.tolerance = {.share = 0.5}}).standing.outcome, Outcome::pass);
  EXPECT_EQ(against(slower, gated_trace(), {.tolerance = {.time = 500us}}).standing.outcome, Outcome::pass);
  EXPECT_EQ(against(gated_trace({.block_time = 14us}), gated_trace({.block_time = 10us})).standing.outcome,
            Outcome::pass);
}

TEST_F(Gate, ThinDataOfAScenarioCanFailButNotPass) {
  const Trace thin = gated_trace({.jobs = 100});
  const Trace full = gated_trace();
  for (const auto& [now, then] : {std::pair{&thin, &thin}, {&thin, &full}, {&full, &thin}})
    EXPECT_EQ(against(*now, *then).standing.outcome, Outcome::undecided);
  EXPECT_EQ(against(gated_trace({.jobs = 100, .block_time = 1900us}), thin).standing.outcome, Outcome::fail);
}

TEST_F(Gate, MoreRunsCannotMendAThinBaseline) {
  EXPECT_FALSE(against(gated_trace(), gated_trace({.jobs = 100})).standing.more_runs_can_help);
  EXPECT_TRUE(against(gated_trace({.jobs = 300}), gated_trace()).standing.more_runs_can_help);
}

TEST_F(Gate, ATaskThatHasVanishedIsUndecidedAndANewOneIsSkipped) {
  const Judgement judgement = against(gated_trace({.urgent = "renamed"}), gated_trace());
  EXPECT_EQ(judgement.standing.outcome, Outcome::undecided);
  EXPECT_THAT(first_with(judgement, Outcome::undecided, "urgent").reason, HasSubstr("vanished"));
  EXPECT_THAT(first_with(judgement, Outcome::skipped, "renamed").reason, HasSubstr("not in the baseline"));
  EXPECT_EQ(against(gated_trace(), gated_trace(), {.tasks = {"batch", "absent"}}).standing.outcome,
            Outcome::undecided);
}

TEST_F(Gate, DoubtfulDataOnEitherSideDecidesNothing) {
  const std::vector<std::function<void(Trace&)>> faults{
      [](Trace& trace) { trace.counters[counter::records_dropped] = 1; },
      [](Trace& trace) { trace.counters[counter::launches_without_op] = 1025; },
      [](Trace& trace) { trace.counters[counter::kernels_lost] = 1; },
      [](Trace& trace) {
        trace.counters[counter::ops_without_launch] = 1;
        trace.ops[OpId{7}].launch.reset();
      },
      [](Trace& trace) { trace.counters["from_a_later_version"] = 1; },
      [](Trace& trace) { trace.provenance.partial = "interrupted"; },
      [](Trace& trace) {
        trace.turns.push_back(
            {.process = trace.processes.add({.name = "other"}), .held = between(1500us, 1900us)});
      }};
  for (const auto& spoil : faults) {
    for (const Nanos block_time : {1000us, 1500us}) {
      Trace spoilt = gated_trace({.block_time = block_time});
      spoil(spoilt);
      EXPECT_EQ(against(spoilt, gated_trace()).standing.outcome, Outcome::undecided);
      EXPECT_THAT(against(gated_trace(), spoilt).doubts, ElementsAre(HasSubstr("The baseline")));
    }
  }
  Trace cut_off = gated_trace();
  cut_off.counters = {{counter::launches_without_op, 1024}, {counter::ops_without_launch, 1}};
  cut_off.ops[OpId{0}].launch.reset();
  EXPECT_EQ(against(cut_off, gated_trace()).standing.outcome, Outcome::pass);
}

TEST_F(Gate, NamesAnotherGpuDriverOrScenarioButNotAnotherSeed) {
  Trace now = gated_trace();
  now.provenance.scenario = ScenarioSource{.name = "mix", .text = "a\nb", .overrides = {"seed=2"}};
  now.provenance.versions["driver"] = "580.1";
  Trace then = now;
  then.provenance.scenario = ScenarioSource{.name = "mix", .text = "a\r\nb"};
  EXPECT_THAT(against(now, then).differences, ElementsAre());
  then.devices[DeviceId{}].name = "Older";
  then.provenance.versions["driver"] = "570.2";
  then.provenance.scenario->text = "c";
  EXPECT_THAT(against(now, then).differences,
              ElementsAre(HasSubstr("another GPU: Older"), HasSubstr("another driver: 570.2, against 580.1"),
                          HasSubstr("another scenario")));
}

TEST_F(Gate, BaselineRunsThatDifferWidenTheInterval) {
  const RunSet checked = run_set({gated_trace({.block_time = 1200us})});
  const Trace middle = gated_trace();
  EXPECT_EQ(judge_runs({}, checked, run_set({middle, middle, middle})).standing.outcome, Outcome::fail);
  const RunSet noisy =
      run_set({gated_trace({.block_time = 800us}), middle, gated_trace({.block_time = 1050us})});
  EXPECT_EQ(judge_runs({}, checked, noisy).standing.outcome, Outcome::undecided);
}

TEST_F(Gate, KeepsTheWorstRun) {
  const RunSet runs = run_set({gated_trace({.block_time = 1500us}), gated_trace({.block_time = 1520us}),
                               gated_trace({.block_time = 1510us})});
  EXPECT_EQ(judge_runs({}, runs, run_set({gated_trace()})).worst_run, 1);
}

TEST_F(Gate, KeepsTheRunThatIsInDoubt) {
  Trace spoilt = gated_trace();
  spoilt.counters[counter::records_dropped] = 1;
  EXPECT_EQ(
      judge_runs({}, run_set({gated_trace(), spoilt, gated_trace()}), run_set({gated_trace()})).worst_run, 1);
}

TEST_F(Gate, RunsThatEachFailDoSoTogether) {
  const RunSet runs = run_set({gated_trace({.block_time = 600us}), gated_trace({.block_time = 1900us})});
  EXPECT_EQ(judge_runs({}, runs, run_set({gated_trace({.block_time = 300us})})).standing.outcome,
            Outcome::fail);
  const Check budget = judge_runs({.budgets = {at_most(200us, Stat::p50)}}, runs, {}).checks.at(0);
  EXPECT_EQ(budget.outcome, Outcome::fail);
  EXPECT_GE(budget.measured.value().estimate.interval.value().low, 0);
}

TEST_F(Gate, ACauseThatTheTraceCannotShowNeverPasses) {
  const auto outcome = [&](const Trace& trace, Cause cause) {
    return within(trace, {.measure = MetricMeasure{.metric = Metric::wait, .stat = Stat::p50, .cause = cause},
                          .selector = Selector{Selector::Kind::pattern, "urgent"},
                          .max = 50'000})
        .outcome;
  };
  Trace trace = gated_trace({.scenario = false});
  trace.provenance.evidence = {evidence::blocking_calls};
  EXPECT_EQ(outcome(trace, Cause::sm_full), Outcome::fail);
  EXPECT_EQ(outcome(trace, Cause::carveout), Outcome::pass);
  EXPECT_EQ(outcome(trace, Cause::time_slice), Outcome::undecided);
  trace.devices[DeviceId{}].limits.reset();
  EXPECT_EQ(outcome(trace, Cause::sm_full), Outcome::undecided);
}

TEST_F(Gate, ATaskThatOutlastedTheOthersNeverPasses) {
  Trace trace = gated_trace();
  for (Task& task : trace.tasks) task.outlasted = task.name == "urgent";
  EXPECT_EQ(within(trace, at_most(1s)).outcome, Outcome::undecided);
}

TEST_F(Gate, MeasuresWhatTheSummaryDoes) {
  int compared = 0;
  for (const Trace& trace : {read_trace(GPUWAIT_SOURCE "/recordings/priority-latency.gpuwait"),
                             read_trace(GPUWAIT_SOURCE "/tests/recordings/survey/basics.gpuwait"),
                             gated_trace({.scenario = false})}) {
    const RunSet runs = run_set({trace});
    for (const SummaryRow& row : summary_of(trace).rows) {
      const RowOwner& owner = row.owner;
      if (owner.copy || row.stat != Stat::p90 || (owner.trial && trace.trials[*owner.trial].alone)) continue;
      Criterion criterion{MetricMeasure{row.metric, row.stat}};
      if (owner.task) std::get<MetricMeasure>(criterion.measure).subject = Subject{*owner.task, owner.step};
      if (owner.kernel) criterion.selector = {Selector::Kind::name, *owner.kernel};
      if (owner.trial) criterion.point = trace.points[trace.trials[*owner.trial].point].parameters;
      if (!is_sampled(criterion) || (!owner.task && !owner.kernel)) continue;
      const Pooled pooled(samples_of(runs, criterion), row.stat);
      EXPECT_EQ(std::pair(pooled.value(), pooled.count()), std::pair(row.estimate.value, row.samples));
      ++compared;
    }
  }
  EXPECT_EQ(compared, 149);
}

TEST(Looks, DoubleTheRunsAndHalveTheShare) {
  const auto looks_with = [](Standing standing, int time_for) {
    std::vector<std::pair<int, double>> looks;
    int runs = 0;
    run_until_decided(
        [&] {
          if (runs >= time_for) return false;
          ++runs;
          return true;
        },
        [&](double share) {
          looks.emplace_back(runs, share);
          return standing;
        });
    return looks;
  };
  using Look = std::pair<int, double>;
  EXPECT_THAT(looks_with({Outcome::undecided, true}, 5),
              ElementsAre(Look{1, 0.5}, Look{2, 0.25}, Look{4, 0.125}, Look{5, 0.0625}));
  EXPECT_THAT(looks_with({Outcome::fail}, 5), ElementsAre(Look{1, 0.5}, Look{2, 0.25}));
  for (const Standing standing : {Standing{Outcome::pass}, Standing{Outcome::undecided, false}})
    EXPECT_THAT(looks_with(standing, 5), ElementsAre(Look{1, 0.5}));
}

TEST_F(Gate, CountsTheSkippedChecksOfVeryManyKernelsWithoutListingThem) {
  Trace trace = TraceBuilder{}.kernel("k", launched(0us), ran(5us, 6us));
  for (int number = 1; number < 5500; ++number) {
    Op op = trace.ops[OpId{}];
    op.name = trace.names.add(std::to_string(number));
    op.launch = between(number * 10us, number * 10us + 1us);
    op.ran = between(number * 10us + 5us, number * 10us + 6us);
    trace.ops.add(op);
  }
  const RunSet runs = run_set({trace});
  const Judgement judgement = judge_runs({}, runs, runs);
  EXPECT_EQ(judgement.standing.outcome, Outcome::pass);
  EXPECT_EQ(judgement.unlisted, 1504);
  EXPECT_EQ(std::ssize(judgement.checks) + judgement.unlisted, 4 * 5500 + 5);
}

}  // namespace
}  // namespace gpuwait::test
