#include <algorithm>
#include <csignal>

#include "scenarios/loader.hpp"
#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Measuring = GpuTest;

TEST_F(Measuring, HighPriorityWaitsForABlockAndEqualPriorityForTheKernel) {
  const Measured seen = run("priority-latency", {"--set", "block_time=100us,1ms", "--collector", "probes"});
  // Half a block and a whole one, plus a launch.
  EXPECT_NEAR(seen.figure("long"), 510, 90);
  EXPECT_NEAR(seen.figure("long_p99"), 1000, 60);
  EXPECT_NEAR(seen.figure("short"), 60, 15);
  EXPECT_NEAR(seen.figure("short_p99"), 110, 25);
  EXPECT_NEAR(seen.figure("equal"), 2900, 250);
  EXPECT_FALSE(seen.trace.provenance.versions.contains("cupti"));
}

TEST_F(Measuring, ProcessesTakeTurnsAndExecuteOnlyWhatWasAsked) {
  const Measured seen = run("time-slicing", {"--set", "rounds=3", "--all"});
  EXPECT_NEAR(seen.figure("executed"), 100'000, 1000);
  EXPECT_NEAR(seen.figure("executed_5"), 100'000, 1000);
  EXPECT_GT(seen.figure("shown"), 190'000);
  EXPECT_GT(seen.figure("shown_5"), 480'000);
  ASSERT_EQ(seen.summary.slicings.size(), 2);
  for (const Slicing& slicing : seen.summary.slicings) EXPECT_EQ(slicing.overlap, 0ns);
  EXPECT_THAT(seen.report, HasSubstr("their turns never overlapped"));
}

TEST_F(Measuring, StreamsOverlapAndProcessesDoNot) {
  const Measured seen = run("serialization", {"--set", "case=streams,processes", "--set", "rounds=50"});
  EXPECT_LT(seen.figure("streams"), 0.05);
  EXPECT_GT(seen.figure("processes"), 0.95);
}

TEST_F(Measuring, CuptiAndTheProbesStillAgreeAfterAMinute) {
  const Measured seen = run_text(R"(
duration = "60s"
task = [{ name = "t", release = { every = "2ms" }, steps = [{ kernel = "spin", block_time = "20us" }] }]
figures.all = { metric = "clock_disagreement", stat = "p99" })");
  EXPECT_LT(seen.figure("all"), 3);

  const Time end = std::ranges::find(seen.trace.trials, false, &Trial::alone)->windows.back().end;
  std::vector<Nanos> last;
  for (const Op& op : seen.trace.ops) {
    if (Interval{end - 2s, end}.contains(op.ran.start) && op.probe)
      last.push_back(abs(op.probe->ran.start - op.ran.start));
  }
  ASSERT_GE(last.size(), 990);
  std::ranges::sort(last);
  RecordProperty("p99_of_last_2s_ns", static_cast<int>(last[last.size() * 99 / 100].count()));
  EXPECT_LT(last[last.size() * 99 / 100], 3us);
}

TEST_F(Measuring, ATaskThatCannotKeepUpIsOverloaded) {
  const Measured seen = run_text(R"(
duration = "200ms"
params.work = ["500us", "2ms"]
task = [{ name = "t", release = { every = "1ms" }, steps = [{ kernel = "spin", block_time = "$work" }] }])");
  EXPECT_THAT(seen.report, HasSubstr("OVERLOADED"));
  for (const SummaryRow& row : seen.summary.rows) {
    if (!row.owner.task) continue;
    EXPECT_EQ(row.owner.overloaded, seen.trace.trials[*row.owner.trial].point == PointId{1});
  }
}

TEST_F(Measuring, DoctorNoticesAnotherBusyProcess) {
  EXPECT_THAT(run_gpuwait({"doctor"}).out, HasSubstr("nothing interrupted"));
  Program busy({"run", "-o", folder / "busy", scenario_file(R"(
duration = "20s"
task = [{ name = "t", in_flight = 2, steps = [{ kernel = "spin", block_time = "50ms" }] }])")});
  ASSERT_TRUE(busy.wait_to_say("point 1"));
  const Ending doctor = run_gpuwait({"doctor"});
  EXPECT_TRUE(doctor.exited(0)) << doctor;
  EXPECT_THAT(doctor.out, HasSubstr("something else took turns"));
  kill(busy.pid(), SIGTERM);
  busy.finish();
}

TEST_F(Measuring, TheSurveyDecidesEveryRule) {
  const std::filesystem::path sheet = std::filesystem::path(trace_path()).replace_filename("survey");
  const Ending survey = run_gpuwait({"survey", "-o", sheet});
  put_bytes(sheet / "survey.txt", survey.out);
  ASSERT_TRUE(survey.exited(0)) << survey;
  EXPECT_THAT(survey.out, HasSubstr(" 0 undecided"));
  EXPECT_THAT(bytes_of(sheet / "survey.csv"), HasSubstr("fact,slice_length,"));
}

std::vector<std::string> library_names() {
  std::vector<std::string> names;
  for (const BuiltIn& scenario : library_scenarios()) names.emplace_back(scenario.name);
  return names;
}

class Library : public GpuTest, public testing::WithParamInterface<std::string> {};

TEST_P(Library, Answers) {
  const Measured seen = run(GetParam());
  EXPECT_FALSE(seen.summary.answers.empty());
  EXPECT_THAT(seen.report, testing::Not(HasSubstr("WARNING")));
  for (const Verdict& verdict : seen.summary.verdicts)
    EXPECT_NE(verdict.outcome, Outcome::fail) << seen.report;
  if (std::ranges::any_of(seen.trace.points, [](const Point& point) { return point.skipped.has_value(); }))
    return;
  EXPECT_EQ(seen.summary.figures.size(), seen.trace.question.figures.size());
}

INSTANTIATE_TEST_SUITE_P(Every, Library, testing::ValuesIn(library_names()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace gpuwait
