// Holds that only some CUDA features bring about. tests/recordings/holds has recordings from an H200 and an
// H100, and made-up PyTorch traces.

#include "tests/support/holds.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "analysis/gate/blame.hpp"
#include "analysis/metrics/summary.hpp"
#include "collectors/import/open_trace.hpp"
#include "reports/explain/explanation.hpp"
#include "reports/warnings.hpp"
#include "tests/support/planted.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Trace kept_hold(const std::string& name) {
  return open_trace(GPUWAIT_SOURCE "/tests/recordings/holds/" + name +
                    (name.ends_with(".json") ? "" : ".gz"));
}

std::string told_about(Trace trace, const Selection& selection = {}) {
  const Report report("trace", std::move(trace));
  std::ostringstream out;
  print_explanations(out, {&report, 1}, selection, Format::table);
  std::istringstream words(out.str());
  std::string text;
  for (std::string word; words >> word;) text += word + ' ';
  return text;
}

std::string told_about(const std::string& name, const Selection& selection = {}) {
  return told_about(kept_hold(name), selection);
}

std::map<Cause, Nanos> time_by_cause(const Analysis& analysis) {
  std::map<Cause, Nanos> times;
  for (const Op& op : analysis.trace().ops) {
    for (const Wait& wait : analysis.waits().of(op)) times[wait.cause] += wait.when.length();
  }
  return times;
}

TEST(KeptHolds, HaveTheirCauseAndTheirTwinsDoNot) {
  for (const PlantedHold& hold : planted_holds) {
    const std::string name(hold.name);
    expect_held(hold, kept_hold(name + ".gpuwait"), kept_hold(name + "-fixed.gpuwait"));
  }
}

TEST(KeptHolds, AreFoundInNsightsExportsToo) {
  for (const PlantedHold& hold : planted_holds) {
    const std::string name(hold.name);
    if (name == "host_function" || name == "page_fault" || name == "starved")
      expect_held(hold, kept_hold(name + ".sqlite"), kept_hold(name + "-fixed.gpuwait"));
  }
}

TEST(KeptHolds, ALoweredClockCostsWhatACoolRunSaves) {
  expect_throttled(kept_hold("hot.gpuwait"), kept_hold("hot-fixed.gpuwait"));
  EXPECT_THAT(told_about("hot.gpuwait"), HasSubstr("at its power limit"));
}

TEST(KeptHolds, AreToldEvenIfTheStepWouldTakeAsLong) {
  EXPECT_THAT(told_about("starved.gpuwait"), HasSubstr("placing no block while hog(int) of higher priority"));
  EXPECT_THAT(told_about("host_function.gpuwait"), HasSubstr("for a host function"));
  for (const char* twin : {"starved-fixed.gpuwait", "host_function-fixed.gpuwait"})
    EXPECT_THAT(told_about(twin), Not(HasSubstr("Try")));
}

TEST(KeptHolds, NameTheStreamThatTwoOthersFeed) {
  const Selection victim{.with_tables = true};
  EXPECT_THAT(told_about("shared_stream.gpuwait", victim), HasSubstr("the shared stream"));
  EXPECT_THAT(told_about("shared_stream-fixed.gpuwait", victim), Not(HasSubstr("the shared stream")));
}

TEST(KeptHolds, MigrationsInventNoContext) {
  for (const char* name : {"page_fault.gpuwait", "page_fault.sqlite"}) {
    const Report report(name, kept_hold(name));
    EXPECT_GT(std::ranges::count(report.trace().ops, true, &Op::is_migration), 20);
    EXPECT_FALSE(time_by_cause(*report.analysis).contains(Cause::time_slice));
    EXPECT_THAT(warnings_of(report), testing::Each(Not(HasSubstr("contexts"))));
  }
}

TEST(KeptHolds, TimeOffTheGpuGoesToEachNeighbourThatHadIt) {
  const Analysis analysis(kept_hold("three-processes.gpuwait"));
  std::map<std::pair<StreamId, StreamId>, Nanos> behind;
  for (const Op& op : analysis.trace().ops) {
    for (const Wait& wait : analysis.waits().of(op)) {
      if (op.job && wait.blocker != nullptr) behind[{op.stream, wait.blocker->stream}] += wait.when.length();
    }
  }
  EXPECT_EQ(behind.size(), 6);
  for (const auto& [pair, time] : behind) EXPECT_THAT(time, AllOf(testing::Gt(185ms), testing::Lt(205ms)));
  EXPECT_THAT(told_about("three-processes.gpuwait"), HasSubstr("and for much of the time behind"));
}

TEST(KeptHolds, CuptisOwnSwitchesCoverEveryKernel) {
  const Trace trace = kept_hold("three-under-cupti-13.2.gpuwait");
  EXPECT_EQ(trace.counters.at(counter::kernels_outside_turns), 0);
  EXPECT_FALSE(trace.gaps.empty());
}

TEST(KeptHolds, AScenariosGridsAndClustersThatDoNotFitLackRoom) {
  std::map<Cause, Nanos> times = time_by_cause(Analysis(kept_hold("groups.gpuwait")));
  EXPECT_GT(times[Cause::sm_full], 2 * 10 * 4ms);
  EXPECT_LT(times[Cause::unknown], times[Cause::sm_full] / 20);
}

TEST(KeptHolds, OneWarmUpDoesNotMakeLaterRunsSlow) {
  EXPECT_THAT(Analysis(kept_hold("graph_edge.gpuwait")).diagnosis().slow, testing::IsEmpty());
}

TEST(MadeUpTraces, HaveTheirLongestWaitFor) {
  for (const auto& [file, cause] : {std::pair{"priority_and_channel.json", Cause::outranked},
                                    {"cooperative.json", Cause::sm_full},
                                    {"polling.json", Cause::host_sync},
                                    {"context_sync.json", Cause::host_sync},
                                    {"peer_copy.json", Cause::stream_order},
                                    {"dependent_launch.json", Cause::stream_order}}) {
    const std::map<Cause, Nanos> times = time_by_cause(Analysis(kept_hold(file)));
    const auto longest = std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
    EXPECT_EQ(name_of(longest->first), name_of(cause)) << file;
  }
  EXPECT_THAT(told_about("slow_malloc_async.json"),
              AllOf(HasSubstr("allocation"), HasSubstr("cudaMallocAsync")));
}

TEST(MadeUpTraces, WithPrioritiesAndChannelsAreNotSaidToLackThem) {
  EXPECT_THAT(kept_hold("priority_and_channel.json").provenance.notes,
              testing::Each(AllOf(Not(HasSubstr("priorities")), Not(HasSubstr("channel")))));
}

TEST(MadeUpTraces, DependentLaunchesAreOneStreamWithNoNegativeLatency) {
  const Analysis analysis(kept_hold("dependent_launch.json"));
  std::vector<double> concurrency;
  for_each_row(analysis, [&](const SummaryRow& row) {
    EXPECT_GE(row.estimate.value, 0) << info(row.metric).name;
    if (row.metric == Metric::concurrency) concurrency.push_back(row.estimate.value);
  });
  EXPECT_THAT(concurrency, testing::ElementsAre(1));
}

TEST(KeptHolds, AreWhatTheGateBlamesInPlaceOfTheKernelsOwnWork) {
  for (const std::string name : {"starved", "page_fault"}) {
    const Analysis now(kept_hold(name + ".gpuwait"));
    const Analysis then(kept_hold(name + "-fixed.gpuwait"));
    const Criterion duration{MetricMeasure{Metric::duration, Stat::p50},
                             Selector{Selector::Kind::pattern, "victim"}};
    EXPECT_EQ(blame(duration, std::array{Observation(now)}, std::array{Observation(then)}).at(0).cause,
              name == "starved" ? "outranked" : "page_fault");
  }
}

TEST(KeptHolds, MigrationsWithoutFaultsAreNotCalledHealthy) {
  Trace trace = kept_hold("page_fault.gpuwait");
  trace.page_faults.clear();
  trace.calls = {};
  trace.provenance.evidence.erase(evidence::page_faults);
  EXPECT_THAT(told_about(std::move(trace)),
              AllOf(HasSubstr("uses managed memory"), Not(HasSubstr("healthy"))));
}

TEST(KeptHolds, NameTheSharedStreamWithoutLinksToo) {
  EXPECT_THAT(told_about(without_links(kept_hold("shared_stream.gpuwait")), {.with_tables = true}),
              HasSubstr("the shared stream"));
}

}  // namespace
}  // namespace gpuwait::test
