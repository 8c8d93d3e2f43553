// Predictions against what was measured with the remedy. tests/recordings/whatif holds recordings from an
// H200, and those of scenarios have lost their probes.

#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/cli/program.hpp"
#include "tests/support/program_traces.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string twin(const std::string& name) {
  return GPUWAIT_SOURCE "/tests/recordings/whatif/" + name + ".gpuwait.gz";
}

nlohmann::json predictions(const std::string& trace, const std::string& change) {
  const Ending ending = run_gpuwait({"whatif", trace, "--change", change, "--format", "json"});
  EXPECT_TRUE(ending.exited(0)) << ending;
  return nlohmann::json::parse(ending.out).at("predictions");
}

// Without a point, it is of the trace's first jobs.
nlohmann::json row_in(const nlohmann::json& rows, const char* stat, std::optional<int> point = {},
                      const char* task = "urgent") {
  for (const nlohmann::json& row : rows) {
    if (row.at("stat") == stat && (!point || (row.at("point") == *point && row.at("task") == task)))
      return row;
  }
  return {};
}

void expect_foreseen(const nlohmann::json& predicted, const nlohmann::json& remedied) {
  const double before = predicted.at("measured_ns");
  const double after = remedied.at("measured_ns");
  EXPECT_NEAR(predicted.at("predicted_ns"), after, std::max(0.15 * std::abs(before - after), 0.05 * after))
      << predicted;
  if (predicted.at("stat") == "mean") {
    EXPECT_NEAR(predicted.at("replayed_ns"), before, 0.03 * before) << predicted;
  }
}

void expect_twin_foreseen(const std::string& trace, const std::string& change, const std::string& fixed) {
  expect_foreseen(row_in(predictions(trace, change), "mean"), row_in(predictions(fixed, change), "mean"));
}

std::string said_by(const std::vector<std::string>& words) {
  const Ending ending = run_gpuwait(words);
  std::istringstream in(ending.out + ending.err);
  std::string text;
  for (std::string word; in >> word;) text += word + ' ';
  return text + ending.fate;
}

TEST(WhatIf, ForeseesWhatFixesGaveRealPrograms) {
  expect_twin_foreseen(twin("pin"), "pinned", twin("pin-fixed"));
  expect_twin_foreseen(twin("gc"), "without=gc", twin("gc-fixed"));
  expect_twin_foreseen(twin("colocate"), "priority=request:high", twin("colocate-fixed"));
  const nlohmann::json lowered = row_in(predictions(twin("colocate-fixed"), "priority=request:low"), "mean");
  EXPECT_NEAR(lowered.at("predicted_ns"), 13.5e6, 0.15 * (13.5e6 - 2e6));
}

// Another kernel waits longer than any of these, but only once.
TEST(Contention, NamesTheKernelThatWaitedMostInAll) {
  EXPECT_THAT(said_by({"explain", twin("colocate")}), HasSubstr("contention: nvjet"));
}

TEST(WhatIf, ForeseesOnePointOfAScenarioFromAnother) {
  using Pairs = std::vector<std::pair<int, int>>;
  for (const auto& [scenario, change, pairs] :
       {std::tuple{"priority-latency", "priority=urgent:high", Pairs{{1, 0}, {3, 2}, {5, 4}}},
        {"grid-stride", "split=batch:20", Pairs{{0, 1}}},
        {"grid-stride", "split=batch:200", Pairs{{0, 2}}},
        {"green-partition", "sms=urgent:8", Pairs{{0, 1}}},
        {"green-partition", "sms=urgent:32", Pairs{{0, 3}}},
        {"mps", "mps", Pairs{{0, 2}, {1, 3}}}}) {
    const nlohmann::json rows = predictions(twin(scenario), change);
    for (const auto& [from, to] : pairs) {
      for (const char* stat : {"mean", "p50", "p99"})
        expect_foreseen(row_in(rows, stat, from), row_in(rows, stat, to));
      expect_foreseen(row_in(rows, "mean", from, "batch"), row_in(rows, "mean", to, "batch"));
    }
  }
}

using WhatIfOnPrograms = WithProgramTraces<>;

TEST_F(WhatIfOnPrograms, ForeseesTheTwins) {
  for (const auto& [name, change] : {std::pair{"small", "graph"},
                                     {"colocate", "priority=request:high"},
                                     {"cache", "without=allocation"}}) {
    const std::string stem = folder / "recorded" / name;
    expect_twin_foreseen(stem + ".gpuwait", change, stem + "-fixed.gpuwait");
  }
  expect_twin_foreseen(folder / "ranks/load", "without=straggler", folder / "ranks/none");
  EXPECT_THAT(said_by({"whatif", folder / "ranks/load", "--change", "graph"}),
              HasSubstr("(20 of them on each of 4 ranks)"));
}

TEST(WhatIf, RanksWhatFitsAndNamesWhatDoesNothingOrHarms) {
  const std::string text = said_by({"whatif", twin("cross")});
  EXPECT_THAT(text, HasSubstr("Predicted, not measured: 1. mps + sms=urgent:8: urgent would take"));
  EXPECT_THAT(text, testing::ContainsRegex("Harmful: mps: urgent would take [^;]* times as long"));
  EXPECT_THAT(text, HasSubstr("These would do nothing for it: priority=urgent:high."));
  EXPECT_THAT(text, testing::ContainsRegex("A time slice lasts 2.[01][0-9] ms .from the trace."));
}

TEST(WhatIf, ExplainOffersOnlyWhatIsPredictedToHelp) {
  EXPECT_THAT(said_by({"explain", twin("colocate")}),
              testing::ContainsRegex("priority=-1.*Predicted: [0-9.]+ ms .1.[0-9]+ ms to [0-9.]+ ms., while "
                                     "the other work takes about the same"));
  // MPS alone would make it wait for whole kernels.
  const nlohmann::json found = nlohmann::json::parse(
      run_gpuwait({"explain", twin("cross"), "--task", "urgent", "--format", "json"}).out)["traces"][0];
  for (const nlohmann::json& each : {found["bottlenecks"][0], found["findings"][0]})
    EXPECT_THAT(each.at("remedy").get<std::string>(), HasSubstr("MPS for all the processes, and"));
}

TEST(WhatIf, GainsNoMoreThanThereIsToGain) {
  const std::string kept = GPUWAIT_SOURCE "/tests/recordings/";
  const auto mean_with = [&](const char* trace, const char* change) {
    return row_in(predictions(kept + trace, change), "mean").at("predicted_ns");
  };
  EXPECT_NEAR(mean_with("ranks/pipeline.gpuwait.gz", "without=straggler"), 3.85e6, 0.1e6);
  EXPECT_GT(mean_with("whatif/pin.gpuwait.gz", "pinned=1GB/s"), 48 << 20);
  // Copies of one task are not told to split themselves, or to be alone together.
  EXPECT_THAT(said_by({"explain", kept + "time-slicing.gpuwait"}),
              AllOf(HasSubstr("Try: MPS for all the processes ("), Not(HasSubstr("shorter"))));
  EXPECT_THAT(said_by({"whatif", kept + "time-slicing.gpuwait"}),
              AllOf(HasSubstr("without=contention: work would"), Not(HasSubstr("alone="))));
  EXPECT_THAT(said_by({"whatif", kept + "causes/copy_engine.gpuwait.gz"}), HasSubstr("alone=app: app would"));
  EXPECT_THAT(said_by({"whatif", kept + "holds/groups.gpuwait.gz", "--change", "sms=app:8"}),
              HasSubstr("its launch would fail"));
  EXPECT_THAT(said_by({"whatif", kept + "programs/torch-gc.gpuwait.gz", "--change", "without=gc"}),
              HasSubstr("No prediction can be made: this trace cannot show"));
}

TEST(WhatIf, SaysWhereEachConstantIsFrom) {
  EXPECT_THAT(said_by({"whatif", twin("pin"), "--change", "pinned"}), HasSubstr("50.0 GB/s (assumed"));
  EXPECT_THAT(said_by({"whatif", twin("pin"), "--change", "Pinned=25 GB/s"}),
              HasSubstr("25.0 GB/s (as given"));
  const ScratchFolder folder;
  std::ofstream(folder / "survey.csv") << "\xEF\xBB\xBFkind,name,value,evidence,gpu\r\nfact,smallest_"
                                          "partition,4,\"a, \"\"b\"\"\",NVIDIA H200\r\n";
  const std::string survey = folder / "survey.csv";
  EXPECT_THAT(said_by({"whatif", twin("colocate"), "--change", "sms=request:4", "--survey", survey}),
              HasSubstr("a multiple of 4 SMs (from the survey)"));
  EXPECT_THAT(said_by({"whatif", GPUWAIT_SOURCE "/tests/recordings/pytorch.gpuwait.gz", "--survey", survey}),
              AllOf(HasSubstr("it is of NVIDIA H200"), HasSubstr("status 2")));
}

TEST(WhatIf, NamesTheMistakeInAChange) {
  for (const auto& [change, message] : {std::pair{"priorty=request:high", R"(did you mean "priority"?)"},
                                        {"priority=reqest:high", R"(did you mean "request"?)"},
                                        {"priority=request", "as in priority=request:high"},
                                        {"priority=request:3", "0 or negative"},
                                        {"without=gcc", R"(did you mean "gc"?)"},
                                        {"speed=nothing_here:2", "no kernel"},
                                        {"speed=gemm:0", "a factor"},
                                        {"split=gemm:1.5", "a whole number"},
                                        {"pinned=25", "bytes a second"},
                                        {"mps=on", "takes no value"}})
    EXPECT_THAT(said_by({"whatif", twin("colocate"), "--change", change}),
                AllOf(HasSubstr(message), HasSubstr("status 2")));
}

TEST(WhatIf, CsvBeginsWithTheDocumentedColumns) {
  EXPECT_THAT(
      run_gpuwait({"whatif", twin("pin"), "--format", "csv"}).out,
      AllOf(testing::StartsWith(
                "change,point,task,range,metric,stat,measured_ns,replayed_ns,predicted_ns,low_ns,high_ns,"),
            HasSubstr("\npinned,,,step,job_time,p99,")));
}

TEST(StandIn, IsAScenarioWithTheRemediesAndNoneOfTheProgramsCode) {
  const ScratchFolder folder;
  for (const std::string name : {"colocate", "pin", "gc", "mps"}) {
    const std::string file = folder / (name + ".toml");
    ASSERT_TRUE(run_gpuwait({"export", twin(name), "--scenario", file}).exited(0));
    EXPECT_THAT(said_by({"run", file, "--dry-run"}), HasSubstr("status 0")) << name;
  }
  const std::string processes = folder / "processes.toml";
  run_gpuwait({"export", GPUWAIT_SOURCE "/tests/recordings/holds/three-under-cupti-13.2.gpuwait.gz",
               "--scenario", processes});
  EXPECT_THAT(said_by({"run", processes, "--dry-run"}), AllOf(HasSubstr("mps=true"), HasSubstr("-process")));
  std::ostringstream text;
  text << std::ifstream(folder / "colocate.toml").rdbuf();
  EXPECT_THAT(text.str(),
              AllOf(HasSubstr("other_blocks = 2048\nother_block_time = \"1.3"),
                    HasSubstr("name = \"priority\"\nurgent_priority = \"high\""),
                    HasSubstr("release = { pause ="), Not(HasSubstr("gemm")), Not(HasSubstr(".py"))));
}

}  // namespace
}  // namespace gpuwait::test
