// Parameters, cases and --set, and the expectations, figures and answers that refer to their points.

#include "tests/scenarios/load/scenario_text.hpp"

namespace gpuwait::test {
namespace {

using Points = std::vector<PointId>;

Texts labels_of(const Scenario& scenario) {
  Texts labels;
  for (const Mix& mix : scenario.mixes) labels.push_back(label_of(mix.point));
  return labels;
}

std::string swept(const std::string& rest = "") {
  return "[params]\nt = ['1ms', '5 µs']\nn = [1, 2]\n" + task("a", "{ sleep = '$t', repeat = '$n' }") + rest;
}

// Three points. Only the last two have `n`, the task b and the process p.
std::string cased(const std::string& rest = "") {
  return "rounds = 5\n[[case]]\nname = 'problem'\n[[case]]\nname = 'remedy'\nn = [1, 2]\n" + task("a") +
         task("b", "{ name = 's', memset = '$n' }", "process = 'p'\nwhen = { case = 'remedy' }") + rest;
}

std::string expecting(const std::string& keys) { return "expect = [{ " + keys + " }]\n" + cased(); }

Expectation expectation_of(const std::string& keys) {
  return load(expecting(keys)).question.expectations.at(0);
}

std::string counted(int count) {
  std::string list = "[1";
  for (int i = 2; i <= count; ++i) list += ", " + std::to_string(i);
  return list + "]\n";
}

TEST(Sweep, GivesEveryCombinationWithTheLastParameterFastest) {
  const Scenario scenario = load(swept());
  EXPECT_EQ(labels_of(scenario), (Texts{"t=1ms n=1", "t=1ms n=2", "t=5 µs n=1", "t=5 µs n=2"}));
  const std::vector<Step>& steps = scenario.mixes.at(3).tasks.at(0).steps;
  ASSERT_EQ(steps.size(), 2U);
  EXPECT_EQ(steps[0].as<HostTimeStep>()->time, 5us);
}

TEST(Sweep, SubstitutesTablesListsAndTopLevelKeys) {
  const Scenario scenario = load(
      "duration = '$d'\nmps = '$m'\n[params]\nd = '2s'\nm = true\ngrid = [[2, 3]]\n"
      "r = [{ every = '1ms' }, { poisson = '1ms' }]\n" +
      task("a", "{ kernel = 'empty', blocks = '$grid' }", "release = '$r'"));
  ASSERT_EQ(scenario.mixes.size(), 2U);
  const Mix& mix = scenario.mixes[1];
  EXPECT_EQ(mix.timing.duration, 2s);
  EXPECT_TRUE(mix.processes.at(0).setup.mps);
  EXPECT_EQ(mix.tasks.at(0).release.kind, Release::poisson);
  EXPECT_EQ(mix.tasks.at(0).steps.at(0).as<KernelStep>()->grid.blocks, (Dimensions{2, 3, 1}));
}

TEST(Sweep, CasesSwitchStructureAndOverrideParameters) {
  const Scenario scenario = load(cased());
  EXPECT_EQ(labels_of(scenario), (Texts{"case=problem", "case=remedy n=1", "case=remedy n=2"}));
  EXPECT_EQ(scenario.mixes.at(0).point.parameters, (std::vector<Parameter>{{"case", "problem"}, {"n", ""}}));
  EXPECT_EQ(scenario.mixes.at(0).tasks.size(), 1U);
  EXPECT_EQ(scenario.mixes.at(1).tasks.size(), 2U);
  EXPECT_EQ(labels_of(load(swept("[[case]]\nname = 'x'\nt = 0\n[[case]]\nname = 'y'\nn = 3"))),
            (Texts{"case=x t=0 n=1", "case=x t=0 n=2", "case=y t=1ms n=3", "case=y t=5 µs n=3"}));
}

TEST(Sweep, WhenComparesByMeaning) {
  const auto present = [](const std::string& text, const std::string& when, const Texts& overrides = {}) {
    std::string marks;
    const Scenario scenario = load(text + task("z", "{ sleep = 0 }", "when = " + when), overrides);
    for (const Mix& mix : scenario.mixes) marks += mix.tasks.back().name == "z" ? 'x' : '.';
    return marks;
  };
  EXPECT_EQ(present(swept(), "{ t = '1000 us' }"), "xx..");
  EXPECT_EQ(present(swept(), "{ t = ['1ms', '5us'], n = 2 }"), ".x.x");
  EXPECT_EQ(present(cased(), "{ case = 'Problem' }"), "x..");
  EXPECT_EQ(present(cased(), "{ n = 2 }"), "..x");
  EXPECT_EQ(present("mps = '$m'\n[params]\nm = [false, true]\n" + task("a"), "{ m = true }", {"m=off,on"}),
            ".x");
}

TEST(Sweep, WhenAppliesToStepsAndProcesses) {
  const Scenario scenario =
      load("[params]\nn = [1, 2]\n" + task("a", "{ sleep = 0 }, { host = 0, when = { n = 2 } }") +
           "[[process]]\nname = 'main'\nwait = 'yield'\nwhen = { n = 2 }");
  EXPECT_EQ(scenario.mixes.at(0).tasks.at(0).steps.size(), 1U);
  EXPECT_EQ(scenario.mixes.at(1).tasks.at(0).steps.size(), 2U);
  EXPECT_EQ(scenario.mixes.at(0).processes.at(0).setup.wait, WaitMode::spin);
  EXPECT_EQ(scenario.mixes.at(1).processes.at(0).setup.wait, WaitMode::yield);
}

TEST(Sweep, Refusals) {
  const std::string sleeps = task("a", "{ sleep = '$time' }");
  expect_outcomes({
      {"[params]\ntime = 5\n" + sleeps, R"(mix.toml:2:8: task "a": sleep = 5 (from $time) has no unit)"},
      {"[params]\ntimes = 0\n" + sleeps, R"(did you mean "times"?)"},
      {sleeps, "give it one under [params]"},
      {"[params]\ntime = []\n" + sleeps, "has no value"},
      {"[params]\npriority = 1\n" + task("a"), "takes the name of a CSV column"},
      {"[params]\n'a b' = 1\n" + task("a"), "needs a name of letters"},
      {"[params]\nx = 0\ntime = '$x'\n" + sleeps, "cannot refer to a parameter"},
      {"[params]\nx = 0\nr = { pause = '$x' }\n" + task("a"), "cannot refer to a parameter"},
      {"[params]\nx = 0\ns = [[{ host = 0, when = { x = 0 } }]]\n" + task("a", "{ steps = '$s' }"),
       "cannot stand inside a parameter's value"},
      {"[params]\nrounds = 200\n" + task("a"), "move it above the first table"},
      {"[params]\nmemset = [1, 2]\n" + task("a", "{ memset = 1 }"), R"(write memset = "$memset")"},
      {"[params]\nattempt = [1, 2]\n" + task("a"), accepted},
      {"seed = '$s'\n[params]\ns = [1, 2]\n" + task("a"), "cannot be swept"},
      {swept("[[case]]\nt = 0"), "name is missing"},
      {swept("[[case]]\nname = 'x'\nnn = 1"), R"(used nowhere; did you mean "n"?)"},
      {swept("[[case]]\nname = 'x'\nwhen = { n = 1 }"), "has no meaning here"},
      {cased("[[case]]\nname = 'Remedy'"), "an earlier case"},
      {cased(task("c", "{ memset = '$n' }")), "has no value here"},
      {cased(task("c", "{ host = 0 }", "when = { cas = 'remedy' }")), R"(did you mean "case"?)"},
      {cased(task("c", "{ host = 0 }", "when = { case = 'remdy' }")), R"(did you mean "remedy"?)"},
      {cased(task("c", "{ host = 0 }", "when = { case = [] }")), "has no value"},
      {cased(task("c", "{ host = 0 }", "when = 'remedy'")), "must be a table"},
      {"[params]\nn = [1, 0]\n" + task("a", "{ host = 0 }", "copies = '$n'"),
       "no task runs at the point n=0"},
  });
}

TEST(Limits, OfASweep) {
  std::string cases = task("a");
  for (int i = 0; i <= 1000; ++i) cases += "[[case]]\nname = " + std::to_string(i) + '\n';
  const std::string large = "[params]\nx = " + counted(11) + "y = " + counted(100) + task("a");
  expect_outcomes({
      {"[params]\nx = " + counted(10) + "y = " + counted(100) + task("a"), accepted},
      {large, "1100 points or more, and the limit is 1000"},
      {large, accepted, {"y=1"}},
      {cases, "more than 1000 cases"},
      {"[params]\nx = " + counted(1001) + task("a"), "more than 1000 values"},
  });
}

TEST(Set, ReplacesAParametersValues) {
  EXPECT_EQ(labels_of(load(swept(), {"t = 2ms, 3 µs", "n=4"})), (Texts{"t=2ms n=4", "t=3 µs n=4"}));
  for (const char* override : {"t=2ms,3ms", "t=['2ms', '3ms']", R"(t="2ms","3ms")"})
    EXPECT_EQ(labels_of(load(swept(), {"n=9", "n=1", override})), (Texts{"t=2ms n=1", "t=3ms n=1"}))
        << override;
  EXPECT_EQ(labels_of(load(cased(), {"case=Problem"})), Texts{"case=problem"});
  EXPECT_EQ(labels_of(load(cased(), {"n=3,4"})),
            (Texts{"case=problem", "case=remedy n=3", "case=remedy n=4"}));
}

TEST(Set, ReplacesTopLevelKeys) {
  const Texts overrides{"duration=2s", "warmup=0", "timeout=3s", "seed=9007199254740993"};
  const Scenario scenario = load("duration = '9s'\n" + task("a"), overrides);
  EXPECT_EQ(scenario.mixes.at(0).timing, (Timing{.duration = 2s, .round_gap = 200us, .timeout = 3s}));
  EXPECT_EQ(scenario.source.seed, 9007199254740993U);
  EXPECT_EQ(scenario.source.overrides, overrides);
  EXPECT_EQ(load(cased(), {"rounds=9", "round_gap=1ms"}).mixes.at(0).timing,
            (Timing{.rounds = 9, .warmup = 50ms, .round_gap = 1ms}));
}

TEST(Set, Refusals) {
  const std::string modes = "[params]\nmode = ['one', 'many']\n" + task("a") +
                            task("b", "{ host = 0 }", "when = { mode = 'many' }");
  expect_outcomes({
      {swept(), "--set t: write KEY=VALUE", {"t"}},
      {swept(), "has no value", {"t="}},
      {swept(), R"(did you mean "duration"?)", {"duraton=1s"}},
      {swept(), R"(--set t=5: task "a": sleep = "5" (from $t) has no unit)", {"t=5"}},
      {swept(), "plain words need no quotes", {"t=[1ms]"}},
      {swept(), "not UTF-8", {"t=5\xb5s"}},
      {swept(), "a comma separates values", {"n=1,000"}},
      {swept(), "cannot refer to a parameter", {"n=$t"}},
      {swept(), "takes one value", {"duration=1s,2s"}},
      {cased(), R"(did you mean "remedy"?)", {"case=remdy"}},
      {cased(), "runs in rounds", {"duration=1s"}},
      {"duration = '1s'\n" + swept(), "runs for a duration", {"rounds=5"}},
      {modes, R"(did you mean "many"?)", {"mode=mnay"}},
      {modes, accepted, {"mode=Many"}},
  });
}

TEST(Expect, OnAMetric) {
  EXPECT_EQ(
      expectation_of("task = 'b.s', metric = 'Start Latency', stat = 'median', min = 0, max = '150us', "
                     "alone = true, where = { n = 2 }"),
      (Expectation{.measure = MetricMeasure{.stat = Stat::p50, .subject = Subject{"b", "s"}, .alone = true},
                   .points = {PointId{2}},
                   .min = 0,
                   .max = 150'000}));
  EXPECT_EQ(expectation_of("task = 'a', metric = 'bandwidth', min = '20 GB/s'").min, 20e9);
  EXPECT_EQ(expectation_of("task = 'a', metric = 'throughput', min = '50 jobs/s'").min, 50);
  EXPECT_EQ(expectation_of("metric = 'serialization', max = '10%'").max, 0.1);
}

TEST(Expect, AppliesWhereItsSubjectExists) {
  EXPECT_EQ(expectation_of("metric = 'concurrency', min = 1").points.size(), 3U);
  for (const char* keys : {"task = 'b', metric = 'slowdown', max = 2", "overlap = ['a', 'b']",
                           "process = 'p', metric = 'gpu_share', min = 0.4"})
    EXPECT_EQ(expectation_of(keys).points, (Points{PointId{1}, PointId{2}})) << keys;
}

TEST(Expect, TakesABoundFromAParameter) {
  const std::vector<Expectation> all =
      load(swept("[[expect]]\ntask = 'a'\nmetric = 'response'\nstat = 'p99.9'\nmin = '$t'"))
          .question.expectations;
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[1].min, 5000);
  EXPECT_EQ(all[1].points, (Points{PointId{2}, PointId{3}}));
}

TEST(Expect, OnARelation) {
  using enum Relation;
  for (const auto& [key, relation] :
       std::vector<std::pair<std::string, Relation>>{{"start_order", start_order},
                                                     {"finish_order", finish_order},
                                                     {"sequence", sequence},
                                                     {"overlap", overlap}}) {
    const Expectation expectation = expectation_of(key + " = ['b.s', 'a']");
    EXPECT_TRUE(expectation.measure == Measure(RelationMeasure{relation, {{"b", "s"}, {.task = "a"}}}))
        << key;
    EXPECT_EQ(expectation.min, 0.9);
  }
  // One round in ten must pass, and 1 - 0.9 is less than that.
  EXPECT_EQ(expectation_of("overlap = ['a', 'b'], holds = false").max, 1.0 / 10);
  EXPECT_EQ(expectation_of("overlap = ['a', 'b'], min = '50%'").min, 0.5);
}

TEST(Expect, Refusals) {
  expect_outcomes({
      {expecting("task = 'a', metric = 'respones'"), R"(did you mean "response"?)"},
      {expecting("task = 'a', metric = 'response', max = '1ms'"), "stat is missing"},
      {expecting("task = 'a', metric = 'response', stat = 'p95'"), "choose from min, mean, p50"},
      {expecting("task = 'a', metric = 'response', stat = 'max', max = 5"), "has no unit"},
      {expecting("task = 'a', metric = 'slowdown', stat = 'p99'"), "choose from value"},
      {expecting("task = 'a', metric = 'slowdown'"), "there is no bound"},
      {expecting("task = 'a', metric = 'slowdown', max = '2ms'"), "must be a plain number"},
      {expecting("task = 'a', metric = 'slowdown', min = 2, max = 1"), "is above max"},
      {expecting("task = 'a', metric = 'slowdown', holds = true"), "goes only with an order"},
      {expecting("task = 'a', metric = 'bandwidth', min = 'fast'"), "is not a bandwidth"},
      {expecting("task = 'b.z', metric = 'slowdown'"), R"(did you mean "b.s"?)"},
      {expecting("task = 'b.s', metric = 'slowdown'"), "belongs to a whole task"},
      {expecting("task = 'b', metric = 'slowdown', where = { case = 'problem' }"), "is no task"},
      {expecting("task = 'a', metric = 'concurrency'"), "belongs to no single task"},
      {expecting("metric = 'slowdown'"), "task is missing"},
      {expecting("metric = 'gpu_share'"), "process is missing"},
      {expecting("metric = 'gpu_share', process = 'mian'"), R"(did you mean "main"?)"},
      {expecting("metric = 'concurrency', process = 'main'"), "does not apply"},
      {expecting("metric = 'concurrency', alone = true"), "needs a metric of a task"},
      {expecting("metric = 'concurrency', min = 1, where = { case = 'problem', n = 1 }"), "fits no point"},
      {expecting("overlap = ['a']"), "two or more"},
      {expecting("overlap = ['a', 'b'], min = 90"), "a share of rounds"},
      {expecting("overlap = ['b', 'c']") + task("c", "{ host = 0 }", "when = { case = 'problem' }"),
       "would never be checked"},
      {task("a") + task("b") + "[[expect]]\noverlap = ['a', 'b']", "give the scenario rounds"},
  });
}

TEST(Expect, IsDroppedIfSetRemovesItsSubjectButNotIfMisspelt) {
  const Texts problem{"case=problem"};
  for (const char* keys : {"task = 'b', metric = 'slowdown', max = 2", "overlap = ['a', 'b.s']",
                           "process = 'p', metric = 'gpu_share', min = 0.4",
                           "metric = 'concurrency', min = '$n', where = { case = 'remedy' }"})
    EXPECT_TRUE(load(expecting(keys), problem).question.expectations.empty()) << keys;
  expect_outcomes({{expecting("task = 'bb', metric = 'slowdown', max = 2"), "is no task", problem}});
}

std::string answering(const std::string& keys) {
  return cased(
      "[figures]\nbefore = { task = 'a', metric = 'slowdown', where = { case = 'problem' } }\n"
      "after = { task = 'b', metric = 'slowdown', where = { n = 2 } }\n[[answer]]\n" +
      keys);
}

TEST(Answers, QuoteAndCompareFigures) {
  const Question question = load(answering("if = ['after < 0.5 * before', 'after*2 > 90%', 'after < 20 us']\n"
                                           "say = 'It fell to {after}.'\notherwise = 'No.'"))
                                .question;
  EXPECT_EQ(question.figures.at(1),
            (Figure{"after", MetricMeasure{.metric = Metric::slowdown, .subject = Subject{.task = "b"}},
                    PointId{2}}));
  EXPECT_EQ(question.answers.at(0), (Answer{.conditions = {{{1, "after"}, {0.5, "before"}},
                                                           {{.factor = 0.9}, {2, "after"}},
                                                           {{1, "after"}, {.factor = 20'000}}},
                                            .say = "It fell to {after}.",
                                            .otherwise = "No."}));
  expect_outcomes({
      {answering("say = '{aftre}'"), R"(did you mean "after"?)"},
      {answering("say = '{after'"), "never closed"},
      {answering("if = 'after <= before'\nsay = ''"), "must compare with < or >"},
      {answering("if = 'after < befor'\nsay = ''"), R"(did you mean "before"?)"},
      {answering("otherwise = ''"), "say is missing"},
      {cased("[figures]\nf = { metric = 'concurrency' }"), "3 points fit it"},
      {"[params]\nwho = 'a'\n" + task("a") + "[figures]\nf = { task = '$who', metric = 'slowdown' }",
       accepted},
  });
}

TEST(Answers, AreNotSaidOfPointsThatSetChanged) {
  const std::string text = answering("say = 'From {before} to {after}.'\notherwise = 'Was {before}.'");
  const Question narrowed = load(text, {"case=problem"}).question;
  EXPECT_EQ(narrowed.figures.size(), 1U);
  EXPECT_EQ(narrowed.answers.at(0), (Answer{.otherwise = "Was {before}."}));
  EXPECT_EQ(load(text, {"n=2", "rounds=3"}).question.answers.at(0).say, "From {before} to {after}.");
  EXPECT_TRUE(load(text, {"n=2,3"}).question.answers.empty());
}

}  // namespace
}  // namespace gpuwait::test
