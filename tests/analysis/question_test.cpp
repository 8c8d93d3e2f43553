#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/metrics/summary.hpp"
#include "tests/analysis/lookup.hpp"
#include "tests/support/example_traces.hpp"
#include "tests/support/summary_of.hpp"

namespace gpuwait::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
constexpr PointId short_blocks{0};
constexpr PointId long_blocks{1};

MetricMeasure urgent(Stat stat) { return {Metric::start_latency, stat, Subject{"urgent"}}; }

Outcome outcome_of(Trace trace, const Expectation& expectation) {
  trace.question.expectations = {expectation};
  return summary_of(trace).verdicts.at(0).outcome;
}

std::optional<Reading> read(Trace trace, const Measure& measure, PointId point = {}) {
  trace.question.figures = {{"x", measure, point}};
  const Summary summary = summary_of(trace);
  return summary.figures.empty() ? absent : std::optional(summary.figures.at("x"));
}

// At long blocks the median is 500 µs, in 450 to 552.5.
TEST(Verdicts, FollowTheWholeInterval) {
  const Trace trace = priority_sweep();
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, 450e3, 552.5e3}), Outcome::pass);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, absent, 520e3}), Outcome::undecided);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, absent, 449e3}), Outcome::fail);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, 553e3, absent}), Outcome::fail);
}

TEST(Verdicts, AValueWithoutAnIntervalIsJudgedByItself) {
  EXPECT_EQ(outcome_of(priority_sweep(), {urgent(Stat::max), {long_blocks}, absent, 1e6}), Outcome::pass);
  EXPECT_EQ(outcome_of(priority_sweep(), {urgent(Stat::max), {long_blocks}, absent, 999e3}), Outcome::fail);
}

TEST(Verdicts, AMissingBoundCannotPassOnItsSide) {
  EXPECT_EQ(outcome_of(priority_sweep(), {urgent(Stat::p99_9), {long_blocks}, absent, 1e9}),
            Outcome::undecided);
  EXPECT_EQ(outcome_of(priority_sweep(), {urgent(Stat::p99_9), {long_blocks}, 1e3, absent}), Outcome::pass);
}

TEST(Verdicts, AnOverloadedTaskCannotPassAnUpperLimit) {
  Trace trace = priority_sweep();
  trace.jobs.add({.task = TaskId{4}, .release = at(3900ms)});
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, absent, 1e9}), Outcome::undecided);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {long_blocks}, absent, 1e3}), Outcome::fail);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {short_blocks}, absent, 1e9}), Outcome::pass);
}

TEST(Verdicts, WhatWasNotMeasuredNeverPasses) {
  Trace trace = priority_sweep();
  const PointId skipped = trace.points.add({.skipped = "no MPS"});
  const PointId not_reached = trace.points.add({});
  const MetricMeasure nobody{Metric::response, Stat::p50, Subject{"nobody"}};
  EXPECT_EQ(outcome_of(trace, {nobody, {long_blocks}, absent, 1e9}), Outcome::undecided);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {skipped}, absent, 1e9}), Outcome::skipped);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {not_reached}, absent, 1e9}), Outcome::undecided);
  EXPECT_EQ(outcome_of(trace, {urgent(Stat::p50), {}, absent, 1e9}), Outcome::undecided);
}

TEST(Figures, AloneFollowsTheTaskToAnEarlierPoint) {
  MetricMeasure measure = urgent(Stat::p50);
  measure.alone = true;
  EXPECT_EQ(read(priority_sweep(), measure, long_blocks).value().estimate.value, 5e3);
  measure.subject = Subject{"batch"};
  EXPECT_EQ(read(priority_sweep(), measure, long_blocks), absent);
}

TEST(Figures, AProcessOrAllOfThem) {
  const Trace trace = two_processes_taking_turns();
  EXPECT_EQ(read(trace, MetricMeasure{Metric::slice_length, Stat::p50}).value().samples, 20);
  EXPECT_EQ(read(trace, MetricMeasure{Metric::slice_length, Stat::p50, absent, "b"}).value().samples, 10);
  EXPECT_EQ(read(trace, MetricMeasure{Metric::slice_length, Stat::p50, absent, "c"}), absent);
}

// In both rounds a starts first; in the first it ends before b starts, in the second b runs inside it.
Trace two_rounds() {
  return TraceBuilder{}
      .trial(0us, 1ms)
      .task("a")
      .simple_job(0us, 10us, 20us)
      .simple_job(100us, 110us, 190us)
      .task("b")
      .simple_job(0us, 20us, 30us)
      .host_step("free", 1us, 5us)
      .simple_job(100us, 120us, 130us)
      .host_step("free", 101us, 195us);
}

double share_of(const Trace& trace, Relation relation, std::vector<Subject> subjects) {
  return read(trace, RelationMeasure{relation, std::move(subjects)}).value().estimate.value;
}

TEST(Relations, AreSharesOfRounds) {
  EXPECT_EQ(share_of(two_rounds(), Relation::start_order, {{"a"}, {"b"}}), 1);
  EXPECT_EQ(share_of(two_rounds(), Relation::start_order, {{"b"}, {"a"}}), 0);
  EXPECT_EQ(share_of(two_rounds(), Relation::finish_order, {{"a"}, {"b"}}), 0.5);
  EXPECT_EQ(share_of(two_rounds(), Relation::sequence, {{"a"}, {"b"}}), 0.5);
  EXPECT_EQ(share_of(two_rounds(), Relation::overlap, {{"a"}, {"b"}}), 0.5);
}

TEST(Relations, AHostStepStandsForItsCall) {
  EXPECT_EQ(share_of(two_rounds(), Relation::start_order, {{"b", "free"}, {"a"}, {"b"}}), 1);
  EXPECT_EQ(share_of(two_rounds(), Relation::finish_order, {{"a"}, {"b", "free"}}), 0.5);
}

TEST(Relations, TimeSlicedKernelsDoNotOverlap) {
  EXPECT_EQ(share_of(two_processes_taking_turns(), Relation::overlap, {{"a"}, {"b"}}), 0);
}

TEST(Relations, LeaveOutRoundsThatAreNotWhole) {
  Trace trace = two_rounds();
  trace.jobs[JobId{0}].whole = false;
  EXPECT_EQ(read(trace, RelationMeasure{Relation::overlap, {{"a"}, {"b"}}}).value().samples, 1);
  EXPECT_EQ(read(trace, RelationMeasure{Relation::overlap, {{"a"}, {"b", "no such step"}}}), absent);
}

std::vector<std::string> answers_to(std::vector<Answer> answers) {
  Trace trace = priority_sweep();
  trace.question.figures = {{"short", urgent(Stat::p50), short_blocks},
                            {"long", urgent(Stat::p50), long_blocks},
                            {"turn", MetricMeasure{Metric::slice_length, Stat::p50}, long_blocks}};
  trace.question.answers = std::move(answers);
  return summary_of(trace).answers;
}

TEST(Answers, AreChosenByTheirConditionsAndQuoteFigures) {
  const Comparison grew{{5, "short"}, {1, "long"}};
  const Comparison tiny{{1, "long"}, {1e3}};
  EXPECT_THAT(answers_to({{{grew}, "From {short} to {long}.", "No."},
                          {{grew, tiny}, "Yes.", "{Not} {{long}}."},
                          {{tiny}, "Unsaid."}}),
              ElementsAre("From 50.0 µs to 500 µs.", "{Not} {500 µs}."));
}

TEST(Answers, AreLeftOutIfAFigureWasNotMeasured) {
  const Comparison on_turn{{1, "turn"}, {1}};
  EXPECT_THAT(answers_to({{{}, "A turn is {turn}."}, {{on_turn}, "Yes.", "No."}}), IsEmpty());
}

TEST(Answers, RoundingNeverMakesAShareAllOrNothing) {
  const Reading share{.share = true};
  EXPECT_EQ(format_measured(0.5, share), "50%");
  EXPECT_EQ(format_measured(1, share), "100%");
  EXPECT_EQ(format_measured(0.999, share), "99.9%");
  EXPECT_EQ(format_measured(0.0002, share), "0.02%");
}

}  // namespace
}  // namespace gpuwait::test
