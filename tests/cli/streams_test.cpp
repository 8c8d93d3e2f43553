// "-" for standard input and output, pipes, and what a terminal shows.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "os/descriptor.hpp"
#include "tests/cli/program.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;

class Streams : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(temporary.entries(), IsEmpty()); }

  [[nodiscard]] Program start(const std::string& script) const {
    return Program("/bin/bash", {"-c", "cd \"$0\" && exec </dev/null && " + script, folder.path()},
                   {{"PATH", fs::path(GPUWAIT_FAKE_GUEST).parent_path().string() + ":/usr/bin:/bin"},
                    {"TMPDIR", temporary.path()},
                    {"TRACE", GPUWAIT_SOURCE "/tests/recordings/causes/sm_full.gpuwait.gz"},
                    {"RANKS", GPUWAIT_SOURCE "/tests/recordings/ranks/torch-pipeline"}});
  }
  [[nodiscard]] Ending bash(const std::string& script) const { return start(script).finish(); }

  [[nodiscard]] std::string refusal_of(const std::string& script) const {
    const Ending ending = bash(script);
    EXPECT_TRUE(ending.exited(2)) << script << '\n' << ending;
    EXPECT_EQ(ending.out, "");
    return ending.err;
  }

  // Of the one trace that a summary in JSON is about, but for its name.
  [[nodiscard]] std::string figures_of(const std::string& script) const {
    const Ending ending = bash(script + " --format json");
    EXPECT_TRUE(ending.exited(0)) << script << '\n' << ending;
    const auto is_kept = [](int /*depth*/, auto /*event*/, const nlohmann::json& key) {
      return key != "trace";
    };
    return nlohmann::json::parse(ending.out, is_kept).dump();
  }

  // The name of a new terminal.
  std::string open_terminal() {
    terminal = Descriptor(check_system(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "testing"));
    unlockpt(terminal.get());
    return ptsname(terminal.get());
  }

  ScratchFolder folder;
  ScratchFolder temporary;
  Descriptor terminal;
};

TEST_F(Streams, GiveTheSameFiguresAsFiles) {
  const std::string figures = figures_of("gpuwait summary $TRACE");
  EXPECT_THAT(figures, HasSubstr("p99"));
  EXPECT_EQ(figures_of("gpuwait summary - <$TRACE"), figures);
  EXPECT_EQ(figures_of("gunzip <$TRACE | gpuwait summary -"), figures);
  EXPECT_EQ(figures_of("gpuwait summary <(cat $TRACE)"), figures);
  EXPECT_EQ(figures_of("tar czf - -C $RANKS . | gpuwait summary -"), figures_of("gpuwait summary $RANKS"));
}

TEST_F(Streams, CheckAndCompareReadThem) {
  EXPECT_THAT(bash("gpuwait compare - $TRACE <$TRACE").out, HasSubstr("Old: standard input. New: "));
  const std::string verdict = bash("gpuwait check $TRACE --baseline $TRACE --format csv").out;
  EXPECT_THAT(verdict, HasSubstr("p99"));
  EXPECT_EQ(bash("gpuwait check - --baseline $TRACE --format csv <$TRACE").out, verdict);
  EXPECT_EQ(bash("gpuwait check $TRACE --baseline - --format csv <$TRACE").out, verdict);
}

TEST_F(Streams, RunReadsAScenario) {
  EXPECT_EQ(bash("gpuwait show headroom | gpuwait run - --dry-run --format csv").out,
            bash("gpuwait run headroom --dry-run --format csv").out);
  EXPECT_THAT(refusal_of("echo 'bogus = 1' | gpuwait run - --dry-run"), HasSubstr("stdin:1:"));
}

TEST_F(Streams, BadInputIsRefused) {
  EXPECT_THAT(refusal_of("gpuwait summary -"), HasSubstr("standard input: the file is empty"));
  EXPECT_THAT(refusal_of("yes a,b | gpuwait summary -"), HasSubstr("standard input: this is a CSV file"));
  EXPECT_THAT(refusal_of("gpuwait compare - - <$TRACE"), HasSubstr("only once"));
  EXPECT_THAT(refusal_of("gpuwait summary - <" + open_terminal()), HasSubstr("is a terminal"));
}

TEST_F(Streams, AnOutputHasStandardOutputToItself) {
  const Ending ending = bash("gpuwait compare $TRACE $TRACE --markdown - --html page");
  EXPECT_THAT(ending.err, HasSubstr("Old: "));
  EXPECT_EQ(ending.out, bash("gpuwait compare $TRACE $TRACE --format markdown").out);
  EXPECT_THAT(folder.entries(), testing::ElementsAre("page"));
  EXPECT_THAT(bash("gpuwait export - --perfetto - <$TRACE").out, testing::StartsWith("{\"displayTimeUnit\""));
}

TEST_F(Streams, ARecordedProgramsOutputStaysOutOfTheTrace) {
  const Ending ending = bash("gpuwait record -q -o - -- sh -c 'echo words; fake_guest 7' | cat >trace");
  EXPECT_EQ(ending.err, "words\n");
  EXPECT_EQ(read_trace(folder / "trace").ops.size(), 7U);
  EXPECT_THAT(folder.entries(), testing::ElementsAre("trace"));
}

TEST_F(Streams, BadOutputIsRefused) {
  EXPECT_THAT(refusal_of("gpuwait export $TRACE --html - --perfetto -"), HasSubstr("already writes"));
  EXPECT_THAT(refusal_of("gpuwait check -o - --junit - -- true"), HasSubstr("already writes"));
  for (const std::string words : {"export $TRACE --csv -", "survey -o -", "plot . -o -", "watch -o - -- true",
                                  "watch --metrics - -- true"})
    EXPECT_THAT(refusal_of("gpuwait " + words), HasSubstr("cannot be -"));
  EXPECT_THAT(refusal_of("gpuwait record -o - -- touch ran >" + open_terminal()), HasSubstr("is a terminal"));
  EXPECT_THAT(folder.entries(), IsEmpty());
}

TEST_F(Streams, AReaderThatLeavesEarlyCostsNoOtherOutput) {
  EXPECT_EQ(bash("gpuwait export $RANKS --perfetto - --html page | head -c 1").out, "{");
  EXPECT_THAT(folder.entries(), testing::ElementsAre("page"));
}

TEST_F(Streams, SlowReadingShowsProgressOnATerminalAndCanBeStopped) {
  const std::string stalled = "exec gpuwait summary - < <(printf '{%9000s'; exec cat hold)";
  ASSERT_TRUE(bash("mkfifo hold").exited(0));
  Program logged = start(stalled);
  Program shown = start(stalled + " 2>" + open_terminal());
  std::string line(30, '\0');
  line.resize(std::max<ssize_t>(read(terminal.get(), line.data(), line.size()), 0));
  EXPECT_THAT(line, HasSubstr("gpuwait: reading"));
  EXPECT_THAT(temporary.entries(), testing::Not(IsEmpty()));
  for (const Program* program : {&logged, &shown}) kill(-program->pid(), SIGTERM);
  EXPECT_THAT(shown.finish().fate, HasSubstr("signal 15"));
  EXPECT_EQ(logged.finish().err, "");
}

}  // namespace
}  // namespace gpuwait::test
