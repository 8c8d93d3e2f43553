#include "reports/summary/summary_report.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "reports/document/wording.hpp"
#include "tests/reports/csv_reader.hpp"
#include "tests/support/example_traces.hpp"
#include "tests/support/summary_of.hpp"
#include "tests/support/trace_builder.hpp"
#include "text/printable.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string printed(const std::vector<Trace>& traces, Format format = Format::table,
                    bool all_metrics = false) {
  std::vector<Report> reports;
  reports.reserve(traces.size());
  for (const Trace& trace : traces) reports.emplace_back("run.gpuwait", trace);
  std::ostringstream out;
  print_summaries(out, reports, format, all_metrics);
  return out.str();
}

// The table report with one space between words, so that wrapping and alignment do not matter.
std::string words_of(const Trace& trace, bool all_metrics = false) {
  std::istringstream text(printed({trace}, Format::table, all_metrics));
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return joined(words, " ");
}

MetricMeasure urgent(Stat stat) { return {Metric::start_latency, stat, Subject{"urgent"}}; }

TEST(SummaryReport, LeadsWithTheMostUrgentTaskAtItsWorstPoint) {
  Trace trace = priority_sweep();
  trace.jobs[JobId{50}].release -= 5ms;  // batch waits longer still
  EXPECT_THAT(
      words_of(trace),
      StartsWith(
          "urgent waited 990 µs to start at p99 (95% interval 980 µs to 1.00 ms; 400 jobs), at its worst "
          "at block_time=1ms. priority-latency: How long does an urgent kernel wait behind a full GPU? "
          "Test GPU (clock error ±1.20 µs, drift 0.85 ppm), 2026-01-31T09:30:00Z, collector probes"));
}

TEST(SummaryReport, SaysWhenTimeSlicesAreEstimated) {
  const auto second_starts_at = [](Nanos start) {
    return words_of(TraceBuilder{}
                        .kernel("a", in_process("a"), ran(0ms, 20ms))
                        .kernel("b", in_process("b"), ran(start, start + 20ms)));
  };
  EXPECT_THAT(second_starts_at(10ms),
              AllOf(HasSubstr("NOTE: Contexts took turns"), HasSubstr("are estimates")));
  EXPECT_THAT(second_starts_at(30ms), Not(HasSubstr("estimates")));
}

TEST(SummaryReport, LeadsWithTheWholeAnswer) {
  Trace trace = priority_sweep();
  trace.question.figures = {{"wait", urgent(Stat::p50), PointId{1}}};
  trace.question.answers = {{{}, "It waits {wait}."}, {{}, "That is half a block."}};
  EXPECT_THAT(printed({trace}), StartsWith("It waits 500 µs. That is half a block.\n\n"));
}

TEST(SummaryReport, ShowsEachPercentileWithItsCountAndInterval) {
  const std::string words = words_of(priority_sweep());
  EXPECT_THAT(words, HasSubstr("urgent 1ms 400 500 µs [450, 552] 990 µs [980 µs, 1.00 ms]"));
  EXPECT_THAT(words_of(priority_sweep(), true),
              HasSubstr("urgent (alone) 100us 50 5.00 µs [5.00, 5.00] 5.00 µs [5.00, ?]"));
  EXPECT_THAT(words, Not(HasSubstr("threads")));
}

TEST(SummaryReport, AllMetricsShowsEveryRow) {
  EXPECT_THAT(words_of(priority_sweep()), Not(HasSubstr("release_lag")));
  EXPECT_THAT(words_of(priority_sweep(), true), HasSubstr("urgent 1ms start_latency max 1.00 ms 400"));
  EXPECT_GT(std::ranges::count(printed({priority_sweep()}, Format::table, true), '\n'),
            std::ssize(summary_of(priority_sweep()).rows));
}

TEST(SummaryReport, ShowsNamedSteps) {
  const Trace trace = TraceBuilder{}
                          .trial(0us, 1ms)
                          .task("t")
                          .job(0us, 99us)
                          .kernel("k", as_step("work"), launched(0us), ran(7us, 9us))
                          .host_step("free", 10us, 90us);
  EXPECT_THAT(words_of(trace, true),
              AllOf(HasSubstr("t.work 1 7.00 µs [?, ?]"), HasSubstr("t.free 1 80.0 µs [?, ?]")));
}

TEST(SummaryReport, KeepsToThePageWhateverTheParameters) {
  Trace trace = priority_sweep();
  for (Point& point : trace.points)
    point.parameters.push_back({"long", std::string(60, 'x') + point.parameters[0].value});
  std::istringstream text(printed({priority_sweep(), trace, two_processes_taking_turns()}));
  for (std::string line; std::getline(text, line);) EXPECT_LE(display_width(line), page_width) << line;
  EXPECT_THAT(words_of(trace), HasSubstr("point block_time long 0 100us xxx"));
}

TEST(SummaryReport, SaysWhatIsDoubtfulBeforeTheTables) {
  Trace trace = priority_sweep();
  trace.points.add({{{"block_time", "1s"}, {"threads", "1024"}}, "too long"});
  trace.points.add({{{"block_time", "2s"}, {"threads", "1024"}}});
  trace.provenance.partial = "interrupted";
  trace.provenance.notes = {"Priority -9 was clamped."};
  trace.counters = {{counter::records_dropped, 3}, {counter::gaps_dropped, 0}};
  trace.jobs.add({.task = TaskId{4}, .release = at(3900ms)});
  const std::string words = words_of(trace);
  EXPECT_THAT(
      words.substr(0, words.find("start_latency p50")),
      AllOf(StartsWith("urgent waited at least 990 µs"),
            HasSubstr("PARTIAL: interrupted. 1 of 4 points was not reached."),
            HasSubstr("SKIPPED: block_time=1s: too long."),
            ContainsRegex("OVERLOADED: urgent .* at block_time=1ms.* never launched 1 job.* lower bounds"),
            HasSubstr("records_dropped = 3: records that CUPTI dropped."), Not(HasSubstr("gaps_dropped")),
            HasSubstr("NOTE: Priority -9 was clamped.")));
  EXPECT_THAT(words, HasSubstr("≥ 500 µs"));
}

TEST(SummaryReport, ASoundRunHasNoWarningsAndNoTalkOfTimeSlicing) {
  EXPECT_THAT(words_of(priority_sweep()),
              Not(ContainsRegex("PARTIAL|SKIPPED|OVERLOADED|WARNING|slicing|executing")));
}

TEST(SummaryReport, ExplainsTimeSlicingWithItsFigures) {
  EXPECT_THAT(words_of(two_processes_taking_turns(), true),
              AllOf(HasSubstr("their turns never overlapped"), HasSubstr("shows the kernels as overlapping"),
                    HasSubstr("2 processes took turns of 2.00 ms"), HasSubstr("each switch cost 150 µs"),
                    HasSubstr("executed for 20.0 ms, but a profiler shows 40.7 ms: 2.04 times as long"),
                    HasSubstr("duration p50 executing p50")));
}

TEST(SummaryReport, ClaimsNoTimeSlicingIfTurnsOverlapped) {
  Trace trace = two_processes_taking_turns();
  trace.gaps.front().off.start += 200us;
  EXPECT_THAT(words_of(trace), AllOf(HasSubstr("executed at the same time for 50.0 µs"),
                                     Not(HasSubstr("Time slicing")), Not(HasSubstr("took turns"))));
}

TEST(SummaryReport, WarnsOfAnotherUserOfTheGpu) {
  const Trace trace = TraceBuilder{}.kernel("k", ran(0ms, 9ms), off_gpu(2ms, 5ms));
  EXPECT_THAT(words_of(trace),
              HasSubstr("outside the run is probably using the GPU: kernels were off it for 3.00 ms"));
}

TEST(SummaryReport, GivesEachVerdict) {
  Trace trace = priority_sweep();
  trace.question.expectations = {{urgent(Stat::p50), {PointId{0}, PointId{1}}, std::nullopt, 150e3}};
  EXPECT_THAT(words_of(trace, true),
              EndsWith("PASS: urgent start_latency p50 at most 150 µs at block_time=100us: "
                       "measured 50.0 µs [45.0, 55.2] in 400 samples "
                       "FAIL: urgent start_latency p50 at most 150 µs at block_time=1ms: "
                       "measured 500 µs [450, 552] in 400 samples"));
}

TEST(SummaryReport, FallsBackToWhatTheTraceHas) {
  EXPECT_THAT(words_of(TraceBuilder{}.trial(0us, 1ms).task("t").job(0us, 30us)),
              StartsWith("t took 30.0 µs to complete"));
  EXPECT_THAT(words_of(TraceBuilder{}.kernel("gemm", launched(0us), ran(7us, 9us))),
              StartsWith("No step repeats, so all the GPU work is one job, which takes 2.00 µs"));
  EXPECT_THAT(words_of(Trace{}), StartsWith("Nothing was measured"));
}

TEST(SummaryReport, JsonIsOneDocumentOfOneShape) {
  const nlohmann::json one = nlohmann::json::parse(printed({priority_sweep()}, Format::json));
  const nlohmann::json two =
      nlohmann::json::parse(printed({priority_sweep(), two_processes_taking_turns()}, Format::json));
  EXPECT_EQ(one.at("traces").at(0), two.at("traces").at(0));
  EXPECT_EQ(two.at("traces").at(1).at("points").at(0).at("point"), 2);
  EXPECT_EQ(two.at("traces").at(1).at("slicing").at(0).at("overlap_ns"), 0);

  const nlohmann::json& rows = one.at("traces").at(0).at("rows");
  EXPECT_EQ(rows.size(), summary_of(priority_sweep()).rows.size());
  EXPECT_EQ(rows.at(4), nlohmann::json::parse(R"({"point": 0, "alone": true, "device": 0, "process": "main",
      "task": "urgent", "copy": null, "step": null, "kernel": null, "range": null, "metric": "start_latency",
      "stat": "p99", "value": 5000, "unit": "ns", "ci_low": 5000, "ci_high": null, "samples": 50,
      "lower_bound": false})"));
}

TEST(SummaryReport, CsvHasOneHeader) {
  const std::vector<Trace> traces{priority_sweep(), two_processes_taking_turns()};
  EXPECT_EQ(parse_records(printed(traces, Format::csv)).size(),
            summary_of(traces[0]).rows.size() + summary_of(traces[1]).rows.size());
}

TEST(SummaryReport, UsersTextStaysText) {
  const std::string odd = "x\x1b[2J{}\xff";
  Trace trace = TraceBuilder{}
                    .point({{odd, odd}})
                    .trial(0us, 1ms)
                    .task(odd)
                    .simple_job(0us, 5us, 9us)
                    .point({{odd, ""}});
  trace.question = {.text = odd, .answers = {{{}, odd}}};
  trace.provenance.notes = {odd};
  trace.counters = {{odd, 1}};
  for (const Format format : {Format::table, Format::csv, Format::json}) {
    EXPECT_THAT(printed({trace}, format),
                AllOf(HasSubstr("[2J{}"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
  }
}

}  // namespace
}  // namespace gpuwait::test
