#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "scenarios/loader.hpp"
#include "tests/cli/program.hpp"
#include "tests/reports/csv_reader.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr const char* recording = GPUWAIT_SOURCE "/recordings/priority-latency.gpuwait";

// The same on a machine that has one.
Ending without_gpu(const std::vector<std::string>& arguments) {
  return Program(arguments, {{"CUDA_VISIBLE_DEVICES", ""}}).finish();
}

std::string result_of(const std::vector<std::string>& arguments) {
  const Ending ending = without_gpu(arguments);
  EXPECT_TRUE(ending.exited(0)) << ending;
  return ending.out;
}

std::string refusal_of(const std::vector<std::string>& arguments, int status = 2) {
  const Ending ending = without_gpu(arguments);
  EXPECT_TRUE(ending.exited(status)) << ending;
  EXPECT_EQ(ending.out, "");
  return ending.err;
}

TEST(List, GivesEveryScenarioWithItsQuestion) {
  const std::vector<CsvRecord> rows = parse_records(result_of({"list", "--format", "csv"}));
  EXPECT_EQ(rows.size(), library_scenarios().size());
  for (const CsvRecord& row : rows) EXPECT_THAT(row.at("question"), HasSubstr("?")) << row.at("name");
}

TEST(Show, PrintsAFileThatPlansAsTheBuiltInScenarioDoes) {
  const ScratchFolder folder;
  put_bytes(folder / "mine.toml", result_of({"show", "headroom"}));
  EXPECT_EQ(result_of({"run", folder / "mine.toml", "--dry-run"}),
            result_of({"run", "headroom", "--dry-run"}));
}

TEST(DryRun, FollowsSet) {
  const std::vector<CsvRecord> rows =
      parse_records(result_of({"run", "priority-latency", "--set", "block_time=5 µs", "--set",
                               "urgent_priority=High", "--set", "rounds=7", "--dry-run", "--format", "csv"}));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].at("parameters"), HasSubstr("block_time=5 µs"));
  EXPECT_EQ(rows[0].at("length"), "7 rounds");
  EXPECT_EQ(rows[1].at("priority"), "high");
}

TEST(Run, RefusesBadInputBeforeItLooksForAGpu) {
  const ScratchFolder folder;
  put_bytes(folder / "mix.toml", "[[task]]\nname = 'a'\nsteps = [{ kernel = 'spin', block_tme = '5us' }]\n");
  EXPECT_THAT(refusal_of({"run", folder / "mix.toml"}),
              AllOf(HasSubstr("mix.toml:3:"), HasSubstr("block_time")));
  EXPECT_THAT(refusal_of({"run", "priority-latncy"}), HasSubstr("priority-latency"));
  EXPECT_THAT(refusal_of({"run", "headroom", "-o", folder / "absent/out.gpuwait"}), HasSubstr("absent"));
}

TEST(Run, NeverWritesOverItsScenario) {
  const ScratchFolder folder;
  const std::string text = result_of({"show", "headroom"});
  put_bytes(folder / "mine.toml", text);
  EXPECT_THAT(refusal_of({"run", folder / "mine.toml", "-o", folder / "./mine.toml"}), HasSubstr("itself"));
  EXPECT_EQ(bytes_of(folder / "mine.toml"), text);
}

TEST(NoGpu, IsStatusFourAndLeavesNoFile) {
  const ScratchFolder folder;
  EXPECT_THAT(refusal_of({"run", "headroom", "-o", folder / "out"}, 4), HasSubstr("GPU"));
  EXPECT_THAT(refusal_of({"survey", "-o", folder / "sheet"}, 4), HasSubstr("GPU"));
  EXPECT_THAT(folder.entries(), IsEmpty());
  const Ending doctor = without_gpu({"doctor"});
  EXPECT_TRUE(doctor.exited(4)) << doctor;
  EXPECT_THAT(doctor.out, HasSubstr("problem"));
}

TEST(Usage, MistakesAreStatusTwo) {
  EXPECT_THAT(refusal_of({}), HasSubstr("summary"));
  EXPECT_THAT(refusal_of({"summary"}), HasSubstr("gpuwait summary --help"));
  EXPECT_THAT(refusal_of({"list", "--format", "xml"}), HasSubstr("xml"));
  EXPECT_THAT(refusal_of({"summary", GPUWAIT_SOURCE "/CMakeLists.txt"}), HasSubstr("CMakeLists.txt"));
}

TEST(Summary, LabelsTheShippedRecordingWithItsGpuAndDate) {
  EXPECT_THAT(result_of({"summary", recording}),
              AllOf(HasSubstr("NVIDIA H100"), HasSubstr("2026-12-25"), Not(HasSubstr("WARNING"))));
  const auto json = nlohmann::json::parse(result_of({"summary", recording, "--format", "json"}));
  EXPECT_EQ(json.at("traces").at(0).at("scenario"), "priority-latency");
}

TEST(Export, WritesTheSummaryThatSummaryPrints) {
  const ScratchFolder folder;
  EXPECT_EQ(result_of({"export", recording, "--csv", folder.path()}), "");
  EXPECT_THAT(
      folder.entries(),
      UnorderedElementsAre("ops.csv", "jobs.csv", "summary.csv", "blocks.csv", "slices.csv", "waits.csv",
                           "streams.csv", "tails.csv", "causes.csv", "highlights.csv", "path.csv",
                           "bottlenecks.csv", "collectives.csv", "ranks.csv", "shares.csv"));
  EXPECT_EQ(bytes_of(folder / "summary.csv"), result_of({"summary", recording, "--format", "csv"}));
}

}  // namespace
}  // namespace gpuwait::test
