#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analysis/analysis.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "collectors/import/open_trace.hpp"
#include "tests/cli/program.hpp"
#include "tests/reports/csv_reader.hpp"
#include "tests/support/planted.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string kept_recording(const std::string& name) {
  return GPUWAIT_SOURCE "/tests/recordings/" + name + ".gpuwait.gz";
}

nlohmann::json explained(const std::string& trace) {
  return nlohmann::json::parse(run_gpuwait({"explain", trace, "--format", "json"}).out).at("traces").at(0);
}

class PlantedRecording : public testing::TestWithParam<std::string> {};

TEST_P(PlantedRecording, HasItsCause) {
  expect_planted(open_trace(kept_recording("causes/" + GetParam())), cause_named(GetParam()).value());
  EXPECT_THAT(run_gpuwait({"summary", kept_recording("causes/" + GetParam())}).out,
              HasSubstr("PASS: app.victim " + GetParam() + " wait min"));
}

TEST_P(PlantedRecording, HasItsCauseWithoutLinks) {
  expect_planted(without_links(open_trace(kept_recording("causes/" + GetParam()))),
                 cause_named(GetParam()).value());
}

TEST_P(PlantedRecording, IsNotBlamedOnAnotherStreamsEvents) {
  const Trace trace = with_side_waits(without_links(open_trace(kept_recording("causes/" + GetParam()))));
  const BlameShares shares = blame_shares(trace, cause_named(GetParam()).value());
  // A wait for room ends when another stream's op does, just as a wait for that op's event would.
  const bool fits_an_event_too =
      std::set<std::string>{"sm_full", "carveout", "kernel_limit", "copy_engine"}.contains(GetParam());
  EXPECT_GE(fits_an_event_too ? shares.unknown : shares.right, 0.95);
  EXPECT_LT(shares.wrong, 0.01);
}

INSTANTIATE_TEST_SUITE_P(Every, PlantedRecording, testing::ValuesIn(planted_causes()),
                         [](const auto& each) { return each.param; });

TEST(Explain, FindsThePlantedRowsOfTheKnownAnswers) {
  const char* folder = std::getenv("GPUWAIT_TRACES");
  if (folder == nullptr) GTEST_SKIP() << "GPUWAIT_TRACES names no folder of traces with known answers";
  std::string table;
  for (const char letter : bytes_of(std::string(folder) + "/expected.csv")) {
    if (letter != '\r') table += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  int planted = 0;
  for (const CsvRecord& row : parse_records(table)) {
    if (row.at("victim_cause").empty()) continue;
    ++planted;
    double right = 0;
    for (const CsvRecord& wait : parse_records(run_gpuwait({"explain", folder + ('/' + row.at("file")),
                                                            "--kernel", "victim|cos_", "--format", "csv"})
                                                   .out)) {
      if (wait.at("cause") == row.at("victim_cause") &&
          wait.at("blocker_name").find(row.at("victim_blocker")) != std::string::npos) {
        right += std::stod(wait.at("duration_ns"));
      }
    }
    EXPECT_NEAR(right / std::stod(row.at("victim_wait_ns")), 1, 0.1) << row.at("file");
  }
  EXPECT_GT(planted, 0);
}

TEST(Explain, LeavesLittleOfRealProgramsUnknown) {
  for (const char* name : {"pytorch", "jax"}) {
    const nlohmann::json json = explained(kept_recording(name));
    EXPECT_LT(json.at("unexplained_ns").get<double>(), 0.05 * json.at("queued_at_head_ns").get<double>())
        << name;
  }
}

// Of the time that the linked trace gives to a cause other than stream order, which no link changes.
TEST(Explain, GivesRealProgramsTheSameCausesWithoutLinks) {
  for (const char* name : {"pytorch", "jax", "victim"}) {
    const Analysis with(open_trace(kept_recording(name)));
    const Analysis without(without_links(with.trace()));
    const Trace& linked = with.trace();
    const Trace& unlinked = without.trace();
    const Waits& known = with.waits();
    const Waits& inferred = without.waits();
    Nanos all{};
    Nanos same{};
    Nanos other{};
    for (const Op& op : linked.ops) {
      for (const Wait& right : known.of(op)) {
        if (right.cause == Cause::stream_order || right.cause == Cause::launch ||
            right.cause == Cause::unknown)
          continue;
        all += right.when.length();
        for (const Wait& given : inferred.of(unlinked.ops[linked.ops.id_of(op)])) {
          const Nanos shared =
              std::min(right.when.end, given.when.end) - std::max(right.when.start, given.when.start);
          if (shared > Nanos{} && given.cause != Cause::unknown)
            (given.cause == right.cause ? same : other) += shared;
        }
      }
    }
    RecordProperty(name, fmt::format("{} ns the same and {} ns otherwise, of {}", same.count(), other.count(),
                                     all.count()));
    EXPECT_GT(same, all * 95 / 100) << name;
    EXPECT_LT(other, all / 100) << name;
  }
}

TEST(Explain, LeadsWithWhoWaitedBehindWhomAndARemedy) {
  const std::string trace = kept_recording("causes/sm_full");
  EXPECT_THAT(run_gpuwait({"explain", trace}).out,
              AllOf(testing::StartsWith("app at case=planted free_sms=0 takes 9.60 ms"),
                    HasSubstr("blocks of hog"), HasSubstr("full-gpu"), Not(HasSubstr("Unexplained"))));
  EXPECT_THAT(run_gpuwait({"explain", trace, "--all"}).out,
              AllOf(HasSubstr("1. app.victim waited 95"), HasSubstr("Unexplained: 0.0%")));
  EXPECT_THAT(run_gpuwait({"explain", trace, "--task", "hog"}).out, HasSubstr("It is healthy"));
  EXPECT_THAT(run_gpuwait({"explain", trace, "--task", "hog", "--all"}).out, HasSubstr("nothing is held up"));
}

TEST(Explain, AdvisesOnTheRootAndNeverPriorityForACopyOrAnotherProcess) {
  const nlohmann::json behind_an_event = explained(kept_recording("victim")).at("findings").at(0);
  EXPECT_EQ(behind_an_event.at("cause"), "event_wait");
  EXPECT_THAT(behind_an_event.at("remedy").get<std::string>(), HasSubstr("MPS"));
  for (const char* name : {"causes/copy_engine", "causes/time_slice"}) {
    EXPECT_THAT(explained(kept_recording(name)).at("findings").at(0).at("remedy").get<std::string>(),
                Not(HasSubstr("higher priority")));
  }
}

TEST(Explain, RefusesASelectionOfNothingAndABadPattern) {
  for (const auto& [flag, value] : {std::pair{"--kernel", "absent"},
                                    {"--kernel", "a("},
                                    {"--kernel", "(a)\\1"},
                                    {"--task", "absent"},
                                    {"--range", "absent"}}) {
    const Ending ending = run_gpuwait({"explain", kept_recording("pytorch"), flag, value});
    EXPECT_TRUE(ending.exited(2)) << ending;
  }
}

}  // namespace
}  // namespace gpuwait::test
