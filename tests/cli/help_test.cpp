#include <gmock/gmock.h>

#include <iterator>

#include "scenarios/loader.hpp"
#include "tests/cli/program.hpp"

namespace gpuwait::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::UnorderedElementsAreArray;
using Words = std::vector<std::string>;

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// The first word of each entry under a heading of a help text.
Words entries_of(const std::string& help, const std::string& heading) {
  std::istringstream lines(help.substr(help.find(heading) + heading.size() + 1));
  Words entries;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.find_first_not_of(' ') == 2) entries.push_back(words_of(line).front());
  }
  return entries;
}

Words commands() { return entries_of(run_gpuwait({"--help"}).out, "Subcommands:"); }

// What bash offers for the last of `words`, in a folder that holds mine.toml.
Words offered(const Words& words) {
  const ScratchFolder folder;
  put_bytes(folder / "mine.toml", "");
  Words arguments{"-c", R"(
    source "$0"; cd "$1"; shift
    compopt() { [[ $2 != default ]] || echo FILES; }
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    read -r _ _ function _ < <(complete -p gpuwait)
    "$function" "$1" "${!#}"
    echo "${COMPREPLY[@]}")",
                  std::string(GPUWAIT_SOURCE) + "/cli/shell/gpuwait.bash", folder.path(),
                  std::filesystem::read_symlink("/proc/self/exe").replace_filename("gpuwait")};
  arguments.insert(arguments.end(), words.begin(), words.end());
  const Ending ending = Program(find_program("bash").value(), arguments, {}).finish();
  EXPECT_EQ(ending.err, "");
  return words_of(ending.out);
}

TEST(Version, IsTheProjects) {
  const Ending ending = run_gpuwait({"--version"});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_EQ(ending.out, "gpuwait " GPUWAIT_VERSION "\n");
}

TEST(Help, OfEveryCommandHasAnExampleThatUsesItsOwnOptions) {
  const Words all = commands();
  ASSERT_THAT(all, IsSupersetOf({"list", "record", "doctor"}));
  for (const std::string& command : all) {
    const std::string help = run_gpuwait({command, "--help"}).out;
    ASSERT_THAT(help, HasSubstr("Example:\n  gpuwait " + command));
    const Words options = offered({command, "-"});
    for (const std::string& word : words_of(help.substr(help.find("Example:")))) {
      if (word == "--" || !word.starts_with('-')) continue;
      EXPECT_THAT(options, Contains(word)) << command;
    }
  }
}

TEST(Completion, OffersWhatTheHelpLists) {
  EXPECT_EQ(offered({""}), commands());
  EXPECT_THAT(offered({"ex"}), ElementsAre("explain", "export"));
  EXPECT_THAT(offered({"--v"}), ElementsAre("--version"));
  Words listed;
  for (std::string entry : entries_of(run_gpuwait({"check", "--help"}).out, "Options:")) {
    std::ranges::replace(entry, ',', ' ');
    std::ranges::copy(words_of(entry), std::back_inserter(listed));
  }
  EXPECT_THAT(offered({"check", "-"}), UnorderedElementsAreArray(listed));
}

TEST(Help, SuggestsTheCommandThatWasMeant) {
  const Ending ending = run_gpuwait({"explian", "x"});
  EXPECT_TRUE(ending.exited(2)) << ending;
  EXPECT_THAT(ending.err, testing::HasSubstr(R"(did you mean "explain"?)"));
}

TEST(Completion, OffersScenariosWhereOneMayStand) {
  Words names;
  for (const BuiltIn& scenario : library_scenarios()) names.emplace_back(scenario.name);
  EXPECT_EQ(offered({"show", ""}), names);
  EXPECT_THAT(offered({"run", "--dry-run", "-o", "out", "m"}), ElementsAre("mps", "mine.toml"));
  EXPECT_THAT(offered({"check", "head"}), ElementsAre("headroom"));
  EXPECT_THAT(offered({"run", "mps", "head"}), IsEmpty());
  EXPECT_THAT(offered({"run", "-", "head"}), IsEmpty());
}

TEST(Completion, OffersAnOptionsChoicesOrFiles) {
  EXPECT_THAT(offered({"list", "--format", ""}), ElementsAre("table", "json", "csv"));
  EXPECT_THAT(offered({"check", "--format", "=", "m"}), ElementsAre("markdown"));
  EXPECT_THAT(offered({"run", "-o", ""}), ElementsAre("FILES"));
  EXPECT_THAT(offered({"explain", "a", ""}), ElementsAre("FILES"));
  EXPECT_THAT(offered({"record", "--", "python", "--d"}), ElementsAre("FILES"));
  EXPECT_THAT(offered({"nonsense", ""}), IsEmpty());
}

}  // namespace
}  // namespace gpuwait::test
