// The limits of docs/limits.md: past each, the program refuses within a cap on its memory and its CPU time.

#include <SQLiteCpp/Database.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include "tests/cli/program.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// AddressSanitizer reserves terabytes of addresses, and has a cap of its own.
#ifdef __SANITIZE_ADDRESS__
constexpr const char* caps = R"(ulimit -t 200; export ASAN_OPTIONS="$ASAN_OPTIONS:hard_rss_limit_mb=3000")";
#else
constexpr const char* caps = "ulimit -t 20; ulimit -v 1000000";
#endif

// `text` is a format, which may use the number of the copy.
std::string copies(int count, const std::string& text) {
  std::string all;
  for (int number = 0; number < count; ++number) all += fmt::format(fmt::runtime(text), number);
  return all;
}

std::string task(const std::string& steps = "{ kernel = 'empty' }") {
  return "[[task]]\nname = 'a'\nsteps = [" + steps + "]\n";
}

std::string sweep(int points) { return "[params]\nn = [" + copies(points, "{},") + "]\n"; }

class Limits : public testing::Test {
 protected:
  std::string refusal_of(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"-ec", std::string(caps) + R"(; exec "$0" "$@")",
                                         fs::read_symlink("/proc/self/exe").replace_filename("gpuwait")});
    const Ending ending = Program("/bin/sh", arguments, {{"TMPDIR", temporary.path()}}).finish();
    EXPECT_TRUE(ending.exited(2)) << ending.fate;
    EXPECT_LT(ending.err.size(), 1000);
    EXPECT_THAT(temporary.entries(), testing::IsEmpty());
    return ending.err;
  }
  [[nodiscard]] std::string refusal_of_scenario(const std::string& text) const {
    put_bytes(file, text);
    return refusal_of({"run", file, "--dry-run"});
  }
  [[nodiscard]] std::string zipped(const std::string& bytes) const {
    gzFile zip = gzopen(file.c_str(), "wb");
    gzwrite(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(zip);
    return bytes_of(file);
  }
  void write_database(const std::string& sql) const {
    SQLite::Database(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
  }

  ScratchFolder folder;
  ScratchFolder temporary;
  std::string file = folder / "input";
};

TEST_F(Limits, FileSize) {
  put_bytes(file, task());
  fs::resize_file(file, std::uintmax_t{8} << 30);
  EXPECT_THAT(refusal_of({"run", file, "--dry-run"}), HasSubstr("at most 1 MiB"));
  EXPECT_THAT(refusal_of({"check", "headroom", "--budget", file}), HasSubstr("at most 1 MiB"));
}

TEST_F(Limits, Nesting) {
  for (const std::string& text :
       {"a = " + std::string(500'000, '['), copies(500'000, "a.") + "a = 1",
        "[" + copies(500'000, "a.") + "a]", copies(100'000, R"("\",".'=\'.)") + "a = 1",
        R"(a = { b = """"""", )" + copies(400'000, "a.") + "a = 1 }"}) {
    EXPECT_THAT(refusal_of_scenario("# it's\n" + text.substr(0, 1'000'000)),
                HasSubstr("input:2: brackets or dotted keys nest more than 32 deep"));
  }
  EXPECT_THAT(refusal_of({"run", "headroom", "--set", "seed={" + copies(60'000, "a.") + "a = 1}"}),
              HasSubstr("more than 32 deep"));
  EXPECT_THAT(
      refusal_of_scenario(task(copies(9, "{{ steps = [") + "{ kernel = 'empty' }" + copies(9, "] }}"))),
      HasSubstr("more than 8 deep"));
}

TEST_F(Limits, PointsAndParameters) {
  EXPECT_THAT(refusal_of_scenario(sweep(1001) + task()), HasSubstr("more than 1000 values"));
  EXPECT_THAT(refusal_of_scenario("[params]\n" + copies(100, "p{} = [1, 2, 3]\n") + task()),
              HasSubstr("the limit is 1000"));
  EXPECT_THAT(refusal_of_scenario("[params]\n" + copies(80'000, "p{} = 1\n") + task()),
              HasSubstr("more than 100 parameters"));
}

TEST_F(Limits, ProcessesAndTasks) {
  EXPECT_THAT(refusal_of_scenario(task() + "[[process]]\nname = 'main'\ncopies = 33"), HasSubstr("0 to 32"));
  EXPECT_THAT(refusal_of_scenario(copies(
                  33, "[[task]]\nname = 't{0}'\nprocess = 'p{0}'\nsteps = [{{ kernel = 'empty' }}]\n")),
              HasSubstr("33 processes are too many"));
  EXPECT_THAT(refusal_of_scenario(task() + "copies = 256\n[[process]]\nname = 'main'\ncopies = 32"),
              HasSubstr("8192 tasks"));
}

TEST_F(Limits, Steps) {
  EXPECT_THAT(
      refusal_of_scenario(task("{ repeat = 100000, steps = [{ repeat = 100000, sync = 'stream' }] }")),
      HasSubstr("100,000 steps"));
}

TEST_F(Limits, TextWrittenOut) {
  const std::string large = "'" + std::string(900'000, 'x') + "'";
  EXPECT_THAT(refusal_of_scenario(sweep(1000) + "p = " + large + "\n" + task()), HasSubstr("16 MiB of text"));
  EXPECT_THAT(refusal_of_scenario(sweep(1000) + task() + "when = { n = [" + copies(200'000, "999,") + "] }"),
              HasSubstr("16 MiB of text"));
  EXPECT_THAT(refusal_of_scenario("[params]\np = [[" + copies(100'000, "1,") + "]]\n" + task() +
                                  "[[task]]\nname = 'b'\ncommand = [" + copies(100'000, "'$p',") + "]"),
              HasSubstr("16 MiB of text"));
  EXPECT_THAT(refusal_of_scenario("[params]\np = true\n" +
                                  task("{ repeat = 100000, steps = [" +
                                       copies(20'000, "{{ when = {{ p = false }} }},") + "] }")),
              HasSubstr("256 MiB of text"));
}

TEST_F(Limits, RegularExpression) {
  for (const char* pattern : {"a{999}{999}{999}", "((a{1,999}[)]){,999}){999,}"})
    EXPECT_THAT(refusal_of({"explain", file, "--kernel", pattern}), HasSubstr("too long"));
  EXPECT_THAT(refusal_of({"explain", file, "--kernel", copies(2000, ".{{1000}}")}), HasSubstr("too long"));
  EXPECT_THAT(refusal_of({"explain", file, "--kernel", std::string(100'000, '(')}), HasSubstr("missing )"));
}

TEST_F(Limits, SizeOfJson) {
  put_bytes(file, R"({"traceEvents": [)");
  fs::resize_file(file, std::uintmax_t{4} << 30);
  EXPECT_THAT(refusal_of({"summary", file}), HasSubstr("more than 4 GiB"));
}

// Gzip files can be joined end to end. This one holds 1 GiB.
TEST_F(Limits, GrowthOfAGzippedTrace) {
  write_database("CREATE TABLE StringIds (id)");
  for (const std::string& head : {bytes_of(file), std::string(R"({"traceEvents": [)")}) {
    std::string bomb = zipped(head);
    const std::string piece = zipped(std::string(8 << 20, ' '));
    for (int count = 0; count < 128; ++count) bomb += piece;
    put_bytes(file, bomb);
    EXPECT_THAT(refusal_of({"summary", file}), HasSubstr("more than 200 times its size"));
  }
}

TEST_F(Limits, SizeOfAGzippedDatabase) {
  write_database("PRAGMA page_size = 4096; CREATE TABLE StringIds (id)");
  const std::string pages("\x01\x00\x00\x01", 4);
  std::ignore = zipped(bytes_of(file).replace(28, 4, pages));
  EXPECT_THAT(refusal_of({"summary", file}), HasSubstr("more than 64 GiB"));
}

}  // namespace
}  // namespace gpuwait::test
