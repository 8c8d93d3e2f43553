#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <random>
#include <thread>

#include "collectors/record/spool_folder.hpp"
#include "tests/cli/program.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t kernels = 400;
const fs::path recordings = GPUWAIT_SOURCE "/tests/recordings";

class Faults : public testing::Test {
 protected:
  // Orphans come to this process, so every descendant that is left shows as a child.
  void SetUp() override { ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); }
  void TearDown() override {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (waitpid(-1, nullptr, WNOHANG) >= 0) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "a process was left behind";
      std::this_thread::sleep_for(5ms);
    }
  }

  [[nodiscard]] std::vector<std::string> recording(std::size_t count, const std::string& first = "") const {
    return {"record",
            "-o",
            output,
            "--",
            "sh",
            "-c",
            first + R"(echo $$; echo begun >&2; exec "$0" )" + std::to_string(count),
            GPUWAIT_FAKE_GUEST};
  }

  static void expect_whole_or_partial(const Trace& trace) {
    EXPECT_TRUE(trace.ops.empty() || trace.ops.size() == kernels || trace.provenance.partial)
        << trace.ops.size();
  }

  // Kills at moments that are spread over the time that an undisturbed recording takes.
  void kill_at_random(bool the_recorder) {
    const auto start = std::chrono::steady_clock::now();
    ASSERT_TRUE(run_gpuwait(recording(kernels)).exited(0));
    const Nanos whole = std::chrono::steady_clock::now() - start;
    std::mt19937 random(1);
    int killed = 0;
    for (int trial = 0; trial < 25; ++trial) {
      put_bytes(output, "earlier");
      Program recorder(recording(kernels));
      if (!recorder.wait_to_say("begun")) continue;
      std::this_thread::sleep_for(whole * (trial == 0 ? 0 : random() % 100) / 100);
      const Ending so_far = recorder.finish(0s);
      if (so_far.exited(0)) continue;
      kill(the_recorder ? recorder.pid() : std::stoi(so_far.out), SIGKILL);
      const Ending ending = recorder.finish(60s);
      if (!ending.exited(0)) {
        EXPECT_THAT(ending.fate, testing::HasSubstr("signal 9"));
        ++killed;
      }
      if (bytes_of(output) != "earlier") expect_whole_or_partial(read_trace(output));
    }
    EXPECT_GT(killed, 0);
  }

  ScratchFolder folder;
  std::string output = folder / "out";
};

TEST_F(Faults, TheRecordedProgramIsKilledAtAnyMoment) {
  kill_at_random(false);
  EXPECT_THAT(folder.entries(), testing::ElementsAre("out"));
}

TEST_F(Faults, TheRecorderIsKilledAtAnyMoment) {
  kill_at_random(true);
  for (const std::string& name : folder.entries()) {
    if (name == "out") continue;
    EXPECT_EQ(fs::status(folder / name).permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none)
        << name;
    if (is_spool_folder(folder / name)) expect_whole_or_partial(read_spool_folder(folder / name).merge_all());
  }
}

TEST_F(Faults, TwoRecordingsAtOnceLeaveOneWholeFile) {
  Program first(recording(kernels));
  Program second(recording(kernels + 1));
  EXPECT_THAT(first.finish().err, testing::HasSubstr("wrote 400 ops of 1 process"));
  EXPECT_THAT(second.finish().err, testing::HasSubstr("wrote 401 ops of 1 process"));
  EXPECT_THAT(read_trace(output).ops.size(), testing::AnyOf(kernels, kernels + 1));
  EXPECT_THAT(folder.entries(), testing::ElementsAre("out"));
}

TEST_F(Faults, AFullDiskStopsTheRecordsButNotTheProgram) {
  EXPECT_TRUE(run_gpuwait(recording(kernels, "ulimit -f 40; ")).exited(0));
  const Trace trace = read_trace(output);
  EXPECT_LT(trace.ops.size(), kernels);
  EXPECT_THAT(trace.provenance.partial.value(), testing::HasSubstr("the disk was full"));
}

TEST_F(Faults, WithNoRoomForTheTraceTheRecordsAreKept) {
  const auto on_small_disk = [&](const std::string& script) {
    return Program(
               "/usr/bin/unshare",
               {"-rm", "sh", "-c", R"(mount -t tmpfs -o size=1m none "$0" && cd "$0" && )" + script,
                folder.path(), fs::path(GPUWAIT_FAKE_GUEST).replace_filename("gpuwait"), GPUWAIT_FAKE_GUEST},
               {})
        .finish();
  };
  if (!on_small_disk("true").exited(0)) GTEST_SKIP() << "this user cannot mount a file system";
  const Ending ending = on_small_disk(R"(echo earlier >out &&
      "$1" record -o out -- sh -c '"$0" 100; cat /dev/zero >ballast; "$0" 1; true' "$2" &&
      cat out && "$1" explain gpuwait-spool-*)");
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.err, testing::HasSubstr("the records are kept"));
  EXPECT_THAT(ending.out, testing::AllOf(testing::StartsWith("earlier\n"), testing::HasSubstr("100 of them"),
                                         testing::HasSubstr("PARTIAL: records were lost")));
}

TEST_F(Faults, RecordsThatTheProgramRemovesAreNotSaidToBeKept) {
  const Ending ending = run_gpuwait({"record", "-o", output, "--", "sh", "-c", R"(rm -r "$GPUWAIT_SPOOL")"});
  EXPECT_THAT(ending.err,
              testing::AllOf(testing::HasSubstr("removed"), testing::Not(testing::HasSubstr("kept"))));
}

TEST_F(Faults, ALimitOnFileSizeIsAnErrorAndLeavesNoDraft) {
  const Ending ending = Program("/bin/sh",
                                {"-c", R"(ulimit -f 20; exec "$0" export "$1" --html "$2")",
                                 fs::path(GPUWAIT_FAKE_GUEST).replace_filename("gpuwait"),
                                 recordings / "serialization.gpuwait", output},
                                {})
                            .finish();
  EXPECT_TRUE(ending.exited(2)) << ending;
  EXPECT_THAT(folder.entries(), testing::IsEmpty());
}

TEST_F(Faults, ASignalLeavesNoTemporaryFile) {
  const ScratchFolder temporary;
  Program program({"export", recordings / "victim.gpuwait.gz", "--csv", output},
                  {{"TMPDIR", temporary.path()}});
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  const auto has_begun = [](const fs::path& place) {
    std::error_code gone;
    return std::ranges::any_of(fs::directory_iterator(place, gone),
                               [&](const fs::directory_entry& entry) { return !fs::is_empty(entry, gone); });
  };
  while (!has_begun(temporary.path()) && !has_begun(output))
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
  kill(program.pid(), SIGTERM);
  program.finish();
  EXPECT_THAT(temporary.entries(), testing::IsEmpty());
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(output, absent))
    EXPECT_EQ(entry.path().extension(), ".csv");
}

}  // namespace
}  // namespace gpuwait::test
