#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/cli/program.hpp"
#include "tests/reports/csv_reader.hpp"
#include "tests/support/gated_traces.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Check : public testing::Test {
 protected:
  [[nodiscard]] std::string saved(const std::string& name, const Gated& mix = {}) const {
    TraceOutput(folder / name).write(gated_trace(mix));
    return folder / name;
  }
  [[nodiscard]] Ending with_budget(const std::string& trace, const std::string& text) const {
    put_bytes(folder / "budget.toml", text);
    return run_gpuwait({"check", trace, "--budget", folder / "budget.toml"});
  }

  ScratchFolder folder;
  std::string old = saved("old.gpuwait");
};

const std::string urgent_p50 = "[[expect]]\ntask = 'urgent'\nmetric = 'start_latency'\nstat = 'p50'\n";

TEST_F(Check, EachVerdictHasItsExitCode) {
  for (const auto& [max, status] : {std::pair{"'600us'", 0}, {"'400us'", 1}, {"'505us'", 3}}) {
    const Ending ending = with_budget(old, urgent_p50 + "max = " + max);
    EXPECT_TRUE(ending.exited(status)) << ending;
  }
}

TEST_F(Check, TakesRecordingsFromOtherTimesAsRunsAndNoRunTwice) {
  const auto recorded = [&](const std::string& name, unsigned seed, Nanos zero) {
    Trace trace = gated_trace({.scenario = false, .seed = seed});
    trace.provenance.collector = "record";
    trace.provenance.origin = {.clock = "boot", .zero = zero};
    trace.processes[ProcessId{}].pid = seed;
    TraceOutput(folder / name).write(trace);
    return folder / name;
  };
  const std::string first = recorded("first", 1, 0s);
  const auto runs_with = [&](const std::string& other) {
    return nlohmann::json::parse(
               run_gpuwait({"check", first, other, "--baseline", first, "--format", "json"}).out)
        .at("runs");
  };
  EXPECT_EQ(runs_with(recorded("rank", 2, 1s)), 1);
  EXPECT_EQ(runs_with(recorded("next-day", 3, 24h)), 2);
  const Ending twice = run_gpuwait({"check", old, saved("copy.gpuwait"), "--baseline", old});
  EXPECT_TRUE(twice.exited(2)) << twice;
  EXPECT_THAT(twice.err, HasSubstr("the same run"));
}

TEST_F(Check, ABudgetReadsTheSameAsWindowsSavesIt) {
  EXPECT_EQ(with_budget(old,
                        "\ufeff[[expect]]\r\ntask = \"urgent\"\r\nmetric = 'start_latency'\r\nstat = "
                        "'P50'\r\nmax = '0.6 ms'\r\n")
                .out,
            with_budget(old, urgent_p50 + "max = '600us'").out);
}

TEST_F(Check, ABadBudgetNamesItsFault) {
  const std::string duration = "[[expect]]\nmetric = 'duration'\nstat = 'p50'\nmax = '1ms'\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"# nothing", "no [[expect]] table"},
           {"name = 'x'", "holds only [[expect]] tables"},
           {urgent_p50, "there is no bound"},
           {urgent_p50 + "max = 5", "budget.toml:5:7: expect: max = 5 has no unit"},
           {urgent_p50 + "max = '5us'\nkernel = 'a'", "keep one of task, kernel and range"},
           {duration, "add task, kernel or range"},
           {duration + "kernel = 'a'\nalone = true", "alone = true goes only with a task"},
           {duration + "kernel = 'a('", "budget.toml:5:10"},
           {"[[expect]]\nreason = 'inptu'\nmax = '1ms'", "did you mean \"input\""},
           {"[[expect]]\nreason = 'gc'\nmetric = 'idle'\nmax = '1ms'", "remove the metric"},
           {"[[expect]]\nmetric = 'idle'\nmax = '120%'", "from 0% to 100%"},
           {"[[expect]]\nmetric = 'idle'\nkernel = 'a'\nmax = '1ms'", "whole jobs"},
           {"[[expect]]\nkernel = 'a'\nmetric = 'throughput'\nmin = 5", "goes only with a statistic"}}) {
    const Ending ending = with_budget(old, text);
    EXPECT_TRUE(ending.exited(2)) << ending;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
}

TEST_F(Check, WhereChoosesPointsByMeaning) {
  const std::string real = GPUWAIT_SOURCE "/recordings/priority-latency.gpuwait";
  const auto at = [&](const char* where) {
    return with_budget(real, urgent_p50 + "max = '100us'\nwhere = " + where);
  };
  EXPECT_TRUE(at("{ block_time = '0.1 ms', urgent_priority = 'high' }").exited(0));
  EXPECT_TRUE(at("{ block_time = '0.1 ms' }").exited(1));
  EXPECT_TRUE(at("{ block_time = '7ms' }").exited(3));
  EXPECT_TRUE(at("{ block_time = ['100us'], urgent_priority = 'high' }").exited(0));
  const Ending mistyped = at("{ block_time = ['100us', '7ms'], urgent_priority = 'high' }");
  EXPECT_TRUE(mistyped.exited(3)) << mistyped;
  EXPECT_THAT(mistyped.out, HasSubstr("budget.toml:6:34"));
}

TEST_F(Check, BoundsAKernelARangeAndACauseOfARecordedProgram) {
  const std::string trace = GPUWAIT_SOURCE "/tests/recordings/pytorch.gpuwait.gz";
  for (const char* chosen : {"kernel = 'gemm'\nmetric = 'duration'", "range = 'request'\nmetric = 'response'",
                             "kernel = '.'\ncause = 'launch'"}) {
    const std::string table = std::string("[[expect]]\nstat = 'p50'\n") + chosen;
    EXPECT_TRUE(with_budget(trace, table + "\nmax = '1s'").exited(0)) << chosen;
    EXPECT_TRUE(with_budget(trace, table + "\nmax = '10ns'").exited(1)) << chosen;
  }
}

TEST_F(Check, BoundsAJobsTimeItsSharesAndAReason) {
  const std::string programs = GPUWAIT_SOURCE "/tests/recordings/programs/";
  for (const char* budget :
       {"metric = 'job_time'\nstat = 'p50'\nmax = '1.8ms'", "metric = 'idle'\nmax = '15%'",
        "metric = 'compute'\nrange = 'step'\nmin = '85 %'", "reason = 'allocation'\nmax = '200us'",
        "reason = 'allocation'\nmax = '10%'"}) {
    const std::string table = std::string("[[expect]]\n") + budget;
    const Ending fixed = with_budget(programs + "torch-cache-fixed.gpuwait.gz", table);
    EXPECT_TRUE(fixed.exited(0)) << fixed;
    const Ending troubled = with_budget(programs + "torch-cache.gpuwait.gz", table);
    EXPECT_TRUE(troubled.exited(1)) << troubled;
    EXPECT_THAT(troubled.out, HasSubstr("allocation"));
  }
}

TEST_F(Check, GivesTheReasonsOnceForTwoBudgetsOfTheSameJobs) {
  const std::string said = with_budget(GPUWAIT_SOURCE "/tests/recordings/programs/torch-cache.gpuwait.gz",
                                       "[[expect]]\nmetric = 'job_time'\nstat = 'mean'\nmax = '1ms'\n"
                                       "[[expect]]\nreason = 'allocation'\nstat = 'mean'\nmax = '200us'")
                               .out;
  EXPECT_THAT(said, AllOf(HasSubstr("2 failed"), HasSubstr("By reason")));
  EXPECT_EQ(said.find("By reason"), said.rfind("By reason")) << said;
}

TEST_F(Check, LeadsWithAProgramsStepAndItsReasonInOneScreen) {
  const std::string troubled = GPUWAIT_SOURCE "/tests/recordings/programs/torch-cache.gpuwait.gz";
  const std::string fixed = GPUWAIT_SOURCE "/tests/recordings/programs/torch-cache-fixed.gpuwait.gz";
  const std::string failed = run_gpuwait({"check", troubled, "--baseline", fixed}).out;
  EXPECT_THAT(failed, AllOf(testing::StartsWith("FAIL: step grew by"), HasSubstr("By reason: allocation +")));
  const std::string gained = run_gpuwait({"compare", troubled, fixed}).out;
  EXPECT_THAT(gained, AllOf(HasSubstr("step shrank by"), testing::ContainsRegex("allocation [^\n]* -[0-9]")));
  for (const std::string& text : {failed, gained}) EXPECT_LE(std::ranges::count(text, '\n'), 30) << text;
}

TEST_F(Check, BadUsageIsFoundBeforeAnyGpuWork) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"check", old}, "nothing to check it against"},
           {{"check", GPUWAIT_SOURCE "/examples/gate.toml"}, "nothing to check it against"},
           {{"check", "priority-latncy", "--baseline", old}, "priority-latency"},
           {{"check", "mps", "--baseline", folder / "absent.gpuwait"}, "absent.gpuwait"},
           {{"check", "mps", "--baseline", old, "-o", old}, "already reads or writes"},
           {{"check", "mps", "--baseline", old, "--junit", old}, "already reads or writes"},
           {{"check", "mps", "--baseline", old, "--junit", folder / "no/such.xml"}, "cannot write"},
           {{"check", "mps", "--baseline", old, "--tolerance", "10"}, "a percentage or a time"},
           {{"check", "--baseline", old, "--", "no-such-program"}, "no such program"},
           {{"check", old, "--baseline", old, "--", "true"}, "or a program after --"},
           {{"check", old, "--baseline", old, "--light"}, "for a program after --"},
           {{"check", "--", "true"}, "nothing to check it against"},
           {{"check", old, "--baseline", old, "--set", "a=1"}, "are for a scenario"}}) {
    const Ending ending = run_gpuwait(arguments);
    EXPECT_TRUE(ending.exited(2)) << ending;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
  EXPECT_THAT(folder.entries(), testing::ElementsAre("old.gpuwait"));
}

TEST_F(Check, TheExampleHasItsNeighbourOnlyOnRequest) {
  const auto plan = [](const char* choice) {
    return run_gpuwait(
        {"run", std::string(GPUWAIT_SOURCE) + "/examples/gate.toml", "--dry-run", "--set", choice});
  };
  EXPECT_THAT(plan("neighbour=true").out, HasSubstr("other"));
  EXPECT_THAT(plan("neighbour=false").out, AllOf(HasSubstr("batch"), Not(HasSubstr("other"))));
  EXPECT_TRUE(plan("neighbour=ture").exited(2));
}

TEST_F(Check, AFailureExplainsItselfInEveryFormat) {
  const std::string slower = saved("new.gpuwait", {.block_time = 1250us});
  const auto printed = [&](const char* format) {
    return run_gpuwait({"check", slower, "--baseline", old, "--format", format, "--junit", folder / "j.xml"})
        .out;
  };
  for (const std::string& text : {printed("table"), printed("markdown"), bytes_of(folder / "j.xml")})
    EXPECT_THAT(text, AllOf(HasSubstr("sm_full grew by"), HasSubstr("behind blocks of batch"),
                            HasSubstr("new.gpuwait")));
  EXPECT_THAT(bytes_of(folder / "j.xml"), HasSubstr(R"(tests="8" failures="6" errors="0")"));

  const auto json = nlohmann::json::parse(printed("json"));
  EXPECT_EQ(json.at("outcome"), "fail");
  const auto& p99 = json.at("checks").at(5);
  EXPECT_EQ(p99.at("name"), "urgent start_latency p99");
  EXPECT_NEAR(p99.at("change").at("value"), 247'500, 2500);
  EXPECT_EQ(p99.at("causes").at(0).at("blocker"), "batch");
  EXPECT_THAT(parse_csv(printed("csv")).at(6), testing::IsSupersetOf(std::vector<std::string>{
                                                   "fail", "sm_full", p99.at("change").at("value").dump()}));
}

TEST_F(Check, JunitNeverShowsAnUndecidedResultAsPassed) {
  const std::string thin = saved("thin.gpuwait", {.jobs = 50});
  const std::string program = saved("program.gpuwait", {.jobs = 50, .scenario = false});
  for (const std::string& baseline : {thin, program}) {
    EXPECT_TRUE(run_gpuwait({"check", thin, "--baseline", baseline, "--junit", folder / "j.xml"}).exited(3));
    EXPECT_THAT(bytes_of(folder / "j.xml"),
                AllOf(HasSubstr("<error type=\"undecided\""), Not(HasSubstr("errors=\"0\""))));
  }
}

TEST_F(Check, NamesStayText) {
  const char* name = "=<b>&\"|*x* @all\x1b\xff";
  const std::string before = saved("a.gpuwait", {.urgent = name, .scenario = false});
  const std::string after = saved("b.gpuwait", {.block_time = 1500us, .urgent = name, .scenario = false});
  const Ending ending = run_gpuwait({"check", after, "--baseline", before, "--format", "csv", "--junit",
                                     folder / "j.xml", "--markdown", folder / "m.md"});
  EXPECT_THAT(ending.out, HasSubstr("\"'=<b>"));
  EXPECT_THAT(bytes_of(folder / "j.xml"),
              HasSubstr(R"(name="=&lt;b&gt;&amp;&quot;|*x* @all\x1b\xff head_latency)"));
  EXPECT_THAT(bytes_of(folder / "m.md"),
              HasSubstr(R"(| =\<b\>\&"\|\*x\* @<!---->all\\x1b\\xff head_latency)"));
  EXPECT_THAT(run_gpuwait({"compare", before, after, "--html", folder / "c.html"}).out,
              Not(HasSubstr("\x1b")));
  EXPECT_THAT(bytes_of(folder / "c.html"), AllOf(HasSubstr("=&lt;b&gt;"), Not(HasSubstr("<b>"))));
}

TEST_F(Check, CompareShowsBothSidesAndEachCause) {
  const Ending ending = run_gpuwait({"compare", old, saved("new.gpuwait", {.block_time = 500us})});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.out,
              testing::ContainsRegex(
                  "urgent start_latency p99 +99. µs \\[[^\n]* 50. µs \\[[^\n]* -49. µs \\[[^\n]*better"));
  EXPECT_THAT(ending.out, testing::ContainsRegex(
                              "urgent start_latency +sm_full +[45].. µs +2[45]. µs +-2[45]. µs +batch"));
}

TEST_F(Check, JunitHasTheMeasuredValueInTheElementsContent) {
  const std::string slower = saved("new.gpuwait", {.block_time = 1250us});
  EXPECT_TRUE(run_gpuwait({"check", slower, "--baseline", old, "--junit", folder / "j.xml"}).exited(1));
  const std::string xml = bytes_of(folder / "j.xml");
  const std::size_t from = xml.find("message=\"") + 9;
  const std::string message = xml.substr(from, xml.find('"', from) - from);
  EXPECT_THAT(message, HasSubstr("µs"));
  EXPECT_THAT(xml, HasSubstr('>' + message));
}

TEST_F(Check, NoReportReplacesATraceOrAnInput) {
  const std::string other = saved("other.gpuwait", {});
  put_bytes(folder / "rank0.json", R"({"traceEvents": []})");
  put_bytes(folder / "budget.toml", "[[expect]]\n");
  std::filesystem::create_symlink(other, folder / "link.html");
  for (const char* name : {"other.gpuwait", "rank0.json", "budget.toml", "link.html"}) {
    const std::string target = folder / name;
    const std::string before = bytes_of(target);
    for (const std::vector<std::string>& arguments :
         {std::vector<std::string>{"export", "--html", target, old},
          {"export", "--perfetto", target, old},
          {"check", "--junit", target, old, "--baseline", old},
          {"check", "--markdown", target, old, "--baseline", old}}) {
      const Ending ending = run_gpuwait(arguments);
      EXPECT_TRUE(ending.exited(2)) << ending;
      EXPECT_THAT(ending.err, HasSubstr("will not replace it"));
      EXPECT_TRUE(bytes_of(target) == before) << name;
    }
  }
  for (const char* option : {"--html", "--html", "--perfetto", "--perfetto"})
    EXPECT_TRUE(run_gpuwait({"export", option, folder / "report", old}).exited(0))
        << "a report may replace a report";
}

}  // namespace
}  // namespace gpuwait::test
