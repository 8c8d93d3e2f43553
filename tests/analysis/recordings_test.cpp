// Real recordings from an H100. The bounds come from stand-alone programs that share no code with gpuwait.

#include <gmock/gmock.h>

#include "analysis/survey/survey.hpp"
#include "tests/support/summary_of.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Trace recording(const std::string& name) {
  return read_trace(GPUWAIT_SOURCE "/tests/recordings/" + name + ".gpuwait");
}

void expect_figure(const Summary& summary, const std::string& name, double reference, double share) {
  EXPECT_NEAR(summary.figures.at(name).estimate.value, reference, reference * share) << name;
}

TEST(Recorded, HighPriorityWaitsForABlockAndEqualPriorityForTheKernel) {
  const Summary summary = summary_of(read_trace(GPUWAIT_SOURCE "/recordings/priority-latency.gpuwait"));
  expect_figure(summary, "short", 58e3, 0.15);
  expect_figure(summary, "short_p99", 109e3, 0.15);
  expect_figure(summary, "long", 549e3, 0.15);
  expect_figure(summary, "long_p99", 977e3, 0.15);
  expect_figure(summary, "equal", 2898e3, 0.15);
}

TEST(Recorded, ProcessesTakeTurns) {
  const Summary summary = summary_of(recording("time-slicing"));
  expect_figure(summary, "slice", 2091e3, 0.05);
  expect_figure(summary, "switch", 151e3, 0.05);
  expect_figure(summary, "shown", 212e6, 0.01);
  expect_figure(summary, "executed", 100e6, 0.01);
  ASSERT_EQ(summary.slicings.size(), 1);
  EXPECT_EQ(summary.slicings[0].overlap, 0ns);
  EXPECT_TRUE(summary.interference.empty());
}

TEST(Recorded, StreamsOverlapAndProcessesDoNot) {
  const Summary summary = summary_of(recording("serialization"));
  EXPECT_LT(summary.figures.at("streams").estimate.value, 0.05);
  EXPECT_GT(summary.figures.at("processes").estimate.value, 0.95);
}

std::optional<double> fact(const Trace& trace, const std::string& name) {
  const std::vector<Fact> facts = facts_of(Analysis(trace));
  const auto found = std::ranges::find(facts, name, &Fact::name);
  if (found == facts.end()) throw std::runtime_error("no fact " + name);
  return found->value;
}

TEST(SurveyFacts, AreReadFromTheirExperiments) {
  EXPECT_EQ(fact(recording("survey/basics"), "timer_tick"), 32);
  EXPECT_EQ(fact(recording("survey/basics"), "priority_levels"), 6);
  EXPECT_NEAR(fact(recording("survey/slices"), "slice_length").value(), 2091e3, 20e3);
  EXPECT_EQ(fact(recording("survey/queues"), "channels"), 8);
  EXPECT_EQ(fact(recording("survey/resident-kernels"), "resident_kernels"), 128);
  EXPECT_EQ(fact(recording("survey/placement"), "block_placement"), 132);
  EXPECT_EQ(fact(recording("survey/carveout"), "carveout_rule"), 16);
  EXPECT_EQ(fact(recording("survey/partition"), "smallest_partition"), 8);
}

TEST(SurveyFacts, OfABrokenRunHaveNoValue) {
  Trace trace = recording("survey/slices");
  trace.provenance.partial = "a worker died";
  EXPECT_EQ(fact(trace, "slice_length"), std::nullopt);
}

// G1, with its test and its control each read from the given one of its points: 0 holds, 1 does not.
RuleFinding rule_from(PointId test, PointId control) {
  Trace trace = recording("survey/G1");
  for (Figure& figure : trace.question.figures) figure.point = figure.name == "test" ? test : control;
  return rule_of(trace, summary_of(trace)).value();
}

TEST(SurveyRule, FollowsWhatWasMeasured) {
  EXPECT_EQ(rule_from(PointId{0}, PointId{1}).verdict, RuleVerdict::confirmed);
  EXPECT_EQ(rule_from(PointId{1}, PointId{1}).verdict, RuleVerdict::refuted);
}

TEST(SurveyRule, IsUndecidedIfItsControlComesOutTheSame) {
  const RuleFinding finding = rule_from(PointId{0}, PointId{0});
  EXPECT_EQ(finding.verdict, RuleVerdict::undecided);
  EXPECT_THAT(finding.evidence, HasSubstr("control did not"));
}

TEST(SurveyRule, IsUndecidedOnMixedThinOrDisturbedRounds) {
  const Trace trace = recording("survey/G1");
  const auto verdict_after = [&](const auto& change) {
    Summary summary = summary_of(trace);
    change(summary);
    return rule_of(trace, summary).value().verdict;
  };
  EXPECT_EQ(verdict_after([](Summary& s) { s.figures.at("test").estimate.value = 0.5; }),
            RuleVerdict::undecided);
  EXPECT_EQ(verdict_after([](Summary& s) { s.figures.at("test").samples = 9; }), RuleVerdict::undecided);
  EXPECT_EQ(verdict_after([](Summary& s) { s.interference.emplace_back(); }), RuleVerdict::undecided);
}

}  // namespace
}  // namespace gpuwait
