// The gate on recorded programs, where the verdict rests on their jobs.

#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "analysis/gate/renamed.hpp"
#include "collectors/import/open_trace.hpp"
#include "tests/analysis/path/loop.hpp"
#include "tests/support/gate_fixture.hpp"
#include "tests/support/program_traces.hpp"

namespace gpuwait::test {
namespace {

using testing::HasSubstr;

struct Steps {
  int count = 40;
  Nanos kernel = 1ms;
  Nanos host{};
  int stall_every = 0;
  const char* name = "solve";
  unsigned seed = 1;
  Nanos between{};
  int slow_from = 0;  // the jobs from this one to the next take 3 ms more
  int slow_to = 0;
};

Trace steps_of(const Steps& steps = {}) {
  std::mt19937 random(steps.seed);
  return repeat(steps.count, [&](Loop& loop, int number) {
    const bool stalls = steps.stall_every > 0 && number % steps.stall_every == 7;
    loop.open("step").work(steps.host + 1us * (random() % 20) + (stalls ? 30ms : 0ms));
    if (steps.slow_from <= number && number < steps.slow_to) loop.work(3ms);
    loop.kernel(steps.name, steps.kernel).kernel("finish", 100us).sync().close().work(steps.between);
  });
}

const Check& job_check(const Judgement& judgement, Stat stat) {
  for (const Check& check : judgement.checks) {
    if (check.criterion.compares_jobs() && stat_of(check.criterion) == stat) return check;
  }
  throw std::out_of_range("no such check");
}

using JobGate = Gate;

TEST_F(JobGate, AShortUnchangedRunPassesAndItsTailIsNotJudged) {
  const Judgement judgement = against(steps_of({.seed = 2}), steps_of());
  EXPECT_EQ(judgement.standing.outcome, Outcome::pass);
  for (const Stat stat : {Stat::mean, Stat::p50, Stat::p90})
    EXPECT_EQ(job_check(judgement, stat).outcome, Outcome::pass);
  EXPECT_EQ(job_check(judgement, Stat::p99).outcome, Outcome::skipped);
  EXPECT_EQ(job_check(judgement, Stat::p99).samples_needed, 368);
}

TEST_F(JobGate, AChangeIsPutDownToReasonsThatAddUpToIt) {
  const Judgement judgement = against(steps_of({.kernel = 900us, .host = 2ms}), steps_of());
  EXPECT_EQ(judgement.standing.outcome, Outcome::fail);
  const Check& mean = job_check(judgement, Stat::mean);
  EXPECT_NEAR(mean.change.value().difference.value, 1.9e6, 1);
  double sum = 0;
  for (const ReasonPart& part : mean.reasons) sum += part.growth();
  EXPECT_NEAR(sum, 1.9e6, 1);
  EXPECT_EQ(name_of(mean.reasons.front().reason), "host_code");
  EXPECT_EQ(name_of(mean.reasons.back().reason), "compute");
  EXPECT_NEAR(mean.reasons.back().growth(), -100'000, 1);
}

TEST_F(JobGate, NewRareStallsFailAndOldOnesDoNot) {
  const Trace stalling = steps_of({.count = 300, .stall_every = 60});
  const Judgement judgement = against(stalling, steps_of({.count = 300, .seed = 2}));
  EXPECT_EQ(judgement.standing.outcome, Outcome::fail);
  EXPECT_EQ(job_check(judgement, Stat::p50).outcome, Outcome::pass);
  const Check& stalls = job_check(judgement, Stat::max);
  EXPECT_EQ(stalls.stalls.value().count, 5);
  EXPECT_NEAR(stalls.reasons.at(0).growth(), 30e6, 1e5);
  EXPECT_EQ(against(stalling, steps_of({.count = 300, .stall_every = 60, .seed = 2})).standing.outcome,
            Outcome::pass);
}

TEST_F(JobGate, TheSameStallsOnBothSidesPassHoweverMany) {
  for (int stalls = 1; stalls <= 17; ++stalls) {
    const Steps steps{.count = 20 * stalls, .stall_every = 20};
    EXPECT_EQ(against(steps_of(steps), steps_of(steps)).standing.outcome, Outcome::pass) << stalls;
  }
}

TEST_F(JobGate, AStretchOfSlowJobsNeverPassesEvenIfTheBaselineHasAHiccup) {
  const Trace slow = steps_of({.count = 200, .slow_from = 50, .slow_to = 60});
  for (const int stall_every : {0, 200})
    EXPECT_NE(against(slow, steps_of({.count = 200, .stall_every = stall_every})).standing.outcome,
              Outcome::pass);
}

TEST_F(JobGate, ALoopFailsByTheTimeBetweenItsJobsAndAnIdleServerDoesNot) {
  EXPECT_EQ(against(steps_of({.between = 18ms}), steps_of()).standing.outcome, Outcome::fail);
  EXPECT_EQ(against(steps_of({.between = 500us}), steps_of({.between = 500us})).standing.outcome,
            Outcome::pass);
  EXPECT_EQ(against(steps_of({.between = 18ms}), steps_of({.between = 5ms})).standing.outcome, Outcome::pass);
}

TEST_F(JobGate, TwoJobsThatAreFarSlowerFailAsOneDoes) {
  EXPECT_EQ(against(steps_of({.count = 2, .host = 4ms}), steps_of({.count = 2})).standing.outcome,
            Outcome::fail);
}

TEST_F(JobGate, MoreWorkAfterTheSameSyncIsHostCode) {
  const auto with_work = [](Nanos work) -> Trace {
    return repeat(40, [&](Loop& loop, int) {
      loop.open("step").kernel("a", 500us).sync().work(work).kernel("b", 500us).sync().close();
    });
  };
  const Judgement judgement = against(with_work(600us), with_work(100us));
  EXPECT_EQ(name_of(job_check(judgement, Stat::mean).reasons.at(0).reason), "host_code");
}

TEST_F(JobGate, ASingleJobIsHeldToTheToleranceWithoutAnInterval) {
  for (const auto& [host, outcome] : {std::pair{50us, Outcome::pass}, {200us, Outcome::fail}}) {
    const Judgement judgement = against(steps_of({.count = 1, .host = host}), steps_of({.count = 1}),
                                        {.selectors = {{Selector::Kind::range, "step"}}});
    EXPECT_EQ(judgement.standing.outcome, outcome);
    EXPECT_FALSE(job_check(judgement, Stat::mean).change.value().difference.interval);
  }
}

TEST_F(JobGate, AKernelCanFailWhereTheJobPasses) {
  const Judgement judgement = against(steps_of({.kernel = 1500us}), steps_of({.host = 500us}));
  EXPECT_EQ(job_check(judgement, Stat::mean).outcome, Outcome::pass);
  EXPECT_EQ(judgement.standing.outcome, Outcome::fail);
}

TEST_F(JobGate, AKernelThatIsGoneOrNewDoesNotHoldUpAPassButItsTimeCounts) {
  EXPECT_EQ(against(steps_of({.name = "fused"}), steps_of()).standing.outcome, Outcome::pass);
  EXPECT_EQ(against(steps_of({.kernel = 2ms, .name = "fused"}), steps_of()).standing.outcome, Outcome::fail);
}

TEST_F(JobGate, AKernelThatAnEditRenumberedIsStillCompared) {
  const Judgement judgement =
      against(steps_of({.kernel = 2ms, .name = "main_57_gpu"}), steps_of({.name = "main_42_gpu"}));
  EXPECT_TRUE(std::ranges::any_of(judgement.checks, [](const Check& check) {
    return check.criterion.old_name == "main_42_gpu" && check.outcome == Outcome::fail;
  }));
}

TEST(RenamedKernels, ArePairedByTheirOrderAndSizesAreNoLineNumbers) {
  using testing::Pair;
  EXPECT_THAT(pair_names({"f_12_gpu", "f_9_gpu"}, {"f_6_gpu", "f_9_gpu"}),
              testing::ElementsAre(Pair("f_12_gpu", "f_9_gpu"), Pair("f_9_gpu", "f_6_gpu")));
  EXPECT_THAT(pair_names({"triton_poi_fused_add_3"}, {"triton_poi_fused_add_2"}), testing::SizeIs(1));
  EXPECT_THAT(pair_names({"gemm_128x64"}, {"gemm_64x64"}), testing::SizeIs(2));
}

TEST_F(JobGate, CopiesAreCompared) {
  const auto copying = [](Nanos each) -> Trace {
    TraceBuilder builder;
    for (int n = 0; n < 40; ++n)
      builder.copy("copy to host", launched(n * 1ms), ran(n * 1ms + 5us, n * 1ms + 5us + each));
    return builder;
  };
  const Judgement judgement = against(copying(200us), copying(100us));
  EXPECT_TRUE(std::ranges::any_of(judgement.checks, [](const Check& check) {
    return check.criterion.selector.value().text == "copy to host" && check.outcome == Outcome::fail;
  }));
}

TEST_F(JobGate, AMistypedRangeIsUndecidedAndGetsASuggestion) {
  const Judgement judgement =
      against(steps_of(), steps_of(), {.selectors = {{Selector::Kind::range, "stpe"}}});
  EXPECT_EQ(judgement.standing.outcome, Outcome::undecided);
  EXPECT_THAT(job_check(judgement, Stat::mean).reason, HasSubstr("\"step\""));
}

TEST_F(JobGate, EveryUndecidedVerdictSaysWhy) {
  std::mt19937 random(1);
  int undecided = 0;
  for (unsigned trial = 0; trial < 150; ++trial) {
    const auto some = [&] {
      return steps_of({.count = static_cast<int>(2 + random() % 20),
                       .host = 1us * (random() % 200),
                       .stall_every = static_cast<int>(random() % 3 * 9),
                       .seed = trial});
    };
    const Trace trace = some();
    const Judgement judgement = against(trace, some());
    if (judgement.standing.outcome != Outcome::undecided) continue;
    ++undecided;
    EXPECT_TRUE(std::ranges::count(judgement.checks, Outcome::undecided, &Check::outcome) > 0 ||
                !judgement.why_open.empty());
    for (const Check& check : judgement.checks)
      EXPECT_TRUE(check.outcome != Outcome::undecided || !check.reason.empty());
  }
  EXPECT_GT(undecided, 5);
}

TEST_F(JobGate, AReasonThatTheTraceCannotShowNeverPassesItsBudget) {
  const auto outcome = [&](const Trace& trace, Reason reason) {
    return within(trace,
                  {.measure = MetricMeasure{.metric = Metric::job_time, .stat = Stat::mean, .reason = reason},
                   .selector = Selector{Selector::Kind::jobs},
                   .max = 200'000})
        .outcome;
  };
  const Trace slow = steps_of({.host = 2ms});
  EXPECT_EQ(outcome(slow, Reason::host_code), Outcome::fail);
  EXPECT_EQ(outcome(slow, Reason::allocation), Outcome::pass);
  EXPECT_EQ(outcome(slow, Reason::gc), Outcome::undecided);
  EXPECT_EQ(outcome(steps_of(), Reason::gc), Outcome::pass);
}

// Recordings from an H100.
class RecordedGate : public WithProgramTraces<Gate> {
 protected:
  [[nodiscard]] Trace opened(const std::string& name) const {
    return open_trace(folder / (name + ".gpuwait"));
  }
};

TEST_F(RecordedGate, HalvesOfOneRecordingPassBothWays) {
  for (const std::string name : {"halves/cache", "halves/item-fixed", "halves/train"}) {
    const Trace first = opened(name + "-a");
    const Trace second = opened(name + "-b");
    EXPECT_EQ(against(first, second).standing.outcome, Outcome::pass) << name;
    EXPECT_EQ(against(second, first).standing.outcome, Outcome::pass) << name;
  }
}

TEST_F(RecordedGate, ATroubleFailsAgainstItsTwinWhichPassesAgainstIt) {
  // These have no samples of the host, so they cannot show a collection or a shared core.
  for (const auto& [name, reason] : {std::pair<std::string, Reason>{"cache", Reason::allocation},
                                     {"colocate", Reason::contention},
                                     {"cpu", Reason::unknown},
                                     {"gc", Reason::host_code},
                                     {"item", Reason::sync},
                                     {"pin", Reason::pageable},
                                     {"small", Reason::launch_bound}}) {
    const Trace troubled = opened("recorded/" + name);
    const Trace fixed = opened("recorded/" + name + "-fixed");
    const Judgement judgement = against(troubled, fixed);
    EXPECT_EQ(judgement.standing.outcome, Outcome::fail) << name;
    EXPECT_EQ(name_of(job_check(judgement, Stat::mean).reasons.at(0).reason), name_of(reason)) << name;
    EXPECT_EQ(against(fixed, troubled).standing.outcome, Outcome::pass) << name;
  }
}

}  // namespace
}  // namespace gpuwait::test
