#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "tests/cli/program.hpp"
#include "tests/reports/csv_reader.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Record : public testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> shell(const std::string& script,
                                               const std::string& output = "out") const {
    return {"record", "-o", folder / output, "--", "sh", "-c", script, GPUWAIT_FAKE_GUEST};
  }

  ScratchFolder folder;
};

TEST_F(Record, PassesOutputArgumentsAndStatusThrough) {
  std::vector<std::string> words = shell(R"(printf '%s|' "$@"; echo complaint >&2; exit 7)");
  words.insert(words.end(), {"[a,b]", "--", "-o", "", "$HOME"});
  const Ending ending = run_gpuwait(words);
  EXPECT_TRUE(ending.exited(7)) << ending;
  EXPECT_EQ(ending.out, "[a,b]|--|-o||$HOME|");
  EXPECT_THAT(ending.err, AllOf(testing::StartsWith("complaint\n"), HasSubstr("never used CUDA")));
  EXPECT_THAT(folder.entries(), IsEmpty());
}

TEST_F(Record, EndsByTheProgramsSignal) {
  EXPECT_THAT(run_gpuwait(shell("kill -USR2 $$")).fate, HasSubstr("signal " + std::to_string(SIGUSR2)));
  const Ending missing = run_gpuwait({"record", "-o", folder / "out", "--", "no-such-program"});
  EXPECT_TRUE(missing.exited(127)) << missing;
  EXPECT_EQ(missing.err, "no-such-program: cannot be started: No such file or directory\n");
}

TEST_F(Record, GivesTheProgramEachSignalOnce) {
  Program recorder(
      shell("n=0; trap 'n=$((n+1)); echo got $n >&2' USR1; trap 'echo $n; exit' XCPU; echo ready >&2; "
            "for i in $(seq 1000); do sleep 0.01 & wait; done"));
  ASSERT_TRUE(recorder.wait_to_say("ready"));
  kill(recorder.pid(), SIGUSR1);
  ASSERT_TRUE(recorder.wait_to_say("got 1"));
  kill(-recorder.pid(), SIGUSR1);
  ASSERT_TRUE(recorder.wait_to_say("got 2"));
  std::this_thread::sleep_for(100ms);
  kill(recorder.pid(), SIGXCPU);
  EXPECT_EQ(recorder.finish().out, "2\n");
}

TEST_F(Record, RefusesBadUsageBeforeTheProgramRuns) {
  const auto refusal = [&](std::vector<std::string> words,
                           const std::map<std::string, std::string>& environment = {}) {
    words.insert(words.begin(), "record");
    words.insert(words.end(), {"--", "echo", "ran"});
    const Ending ending = Program(words, environment).finish();
    EXPECT_TRUE(ending.exited(2)) << ending;
    EXPECT_EQ(ending.out, "");
    return ending.err;
  };
  EXPECT_THAT(refusal({"-o", folder / "absent/out"}), HasSubstr("folder does not exist"));
  EXPECT_THAT(refusal({"-o", folder / "out-%q"}), HasSubstr("h (host)"));
  EXPECT_THAT(refusal({"--delay", "5"}), HasSubstr("unit"));
  EXPECT_THAT(refusal({"--dleay", "5s"}), HasSubstr("--dleay"));
  EXPECT_THAT(refusal({"-o", folder / "out"}, {{"CUDA_INJECTION64_PATH", "/opt/other.so"}}),
              HasSubstr("another profiler"));
}

TEST_F(Record, NamesAFileForEachRankAndMergesThemAgain) {
  ASSERT_TRUE(
      run_gpuwait(shell(R"(RANK=0 "$0"; OMPI_COMM_WORLD_RANK=1 SLURM_PROCID=9 "$0")", "100%%-%r")).exited(0));
  ASSERT_THAT(folder.entries(), UnorderedElementsAre("100%-0", "100%-1"));
  const std::vector<CsvRecord> rows = parse_records(
      run_gpuwait({"summary", folder / "100%-0", folder / "100%-1", "--range", "request", "--format", "csv"})
          .out);
  const auto pooled = std::ranges::find_if(rows, [](const CsvRecord& row) {
    return row.at("range") == "request" && row.at("process").empty() && row.at("metric") == "response";
  });
  ASSERT_NE(pooled, rows.end());
  EXPECT_EQ(pooled->at("samples"), "2");
  EXPECT_EQ(pooled->at("value"), "30000");
  EXPECT_THAT(run_gpuwait({"summary", folder / "100%-0", "--range", "reqest"}).err,
              HasSubstr("did you mean"));
}

TEST_F(Record, WritesAWindowWhileTheProgramGoesOn) {
  std::vector<std::string> words = shell(R"("$0"; exec sleep 60)");
  words.insert(words.begin() + 1, {"--duration", "2s"});
  Program recorder(words);
  ASSERT_TRUE(recorder.wait_to_say("wrote 1 op"));
  kill(recorder.pid(), SIGTERM);
  EXPECT_THAT(recorder.finish().fate, HasSubstr("signal 15"));
  EXPECT_THAT(folder.entries(), UnorderedElementsAre("out"));
}

TEST_F(Record, KeepsTheRecordsIfTheTraceCannotBeWritten) {
  const Ending ending = run_gpuwait(shell(R"("$0"; mkdir ")" + (folder / "out").string() + '"'));
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.err, AllOf(HasSubstr("are kept in"), testing::Not(HasSubstr("wrote"))));
  EXPECT_THAT(folder.entries(), UnorderedElementsAre("out", testing::StartsWith("gpuwait-spool-")));
}

TEST_F(Record, TheTraceSaysIfItIsLight) {
  std::vector<std::string> words = shell(R"("$0")");
  EXPECT_THAT(run_gpuwait(words).err, AllOf(HasSubstr("wrote 1 op"), testing::Not(HasSubstr("--light"))));
  words.insert(words.begin() + 1, "--light");
  ASSERT_TRUE(run_gpuwait(words).exited(0));
  EXPECT_THAT(run_gpuwait({"explain", "--all", folder / "out"}).out, HasSubstr("Recorded with --light"));
  EXPECT_THAT(run_gpuwait({"summary", folder / "out"}).out, HasSubstr("record-light"));
  *(words.end() - 2) = "true";
  EXPECT_THAT(run_gpuwait(words).err,
              AllOf(HasSubstr("never used CUDA"), testing::Not(HasSubstr("--light"))));
}

TEST_F(Record, WarnsARankWhoseFileOthersWouldReplace) {
  EXPECT_THAT(Program(shell("true"), {{"RANK", "3"}}).finish().err, HasSubstr("%r"));
  EXPECT_THAT(Program(shell("true", "out3"), {{"RANK", "3"}}).finish().err, testing::Not(HasSubstr("%r")));
}

TEST_F(Record, TheFolderOfAKilledRecorderOpens) {
  run_gpuwait(shell(R"("$0"; kill -KILL $PPID; sleep 60)"));
  ASSERT_EQ(folder.entries().size(), 1);
  EXPECT_THAT(run_gpuwait({"summary", folder / folder.entries()[0]}).out, HasSubstr("request takes 40.0 µs"));
}

TEST(Injection, ExportsOnlyItsEntryPointsAndNeedsNoLibraryOfOurs) {
  const std::string symbols =
      Program("/usr/bin/env", {"nm", "-D", "--defined-only", "-j", GPUWAIT_INJECT}, {}).finish().out;
  EXPECT_EQ(symbols, "InitializeInjection\nInitializeInjectionNvtx2\n");
  const std::string needs = Program("/usr/bin/env", {"readelf", "-d", GPUWAIT_INJECT}, {}).finish().out;
  EXPECT_THAT(needs,
              AllOf(HasSubstr("libc.so"), testing::Not(testing::ContainsRegex("sqlite|libfmt|libcuda"))));
}

}  // namespace
}  // namespace gpuwait::test
