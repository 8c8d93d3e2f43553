// The file as a whole: how it is found, saved and spelt, and the keys of its top, tasks and processes.

#include <rapidcheck.h>

#include <algorithm>

#include "scenarios/loader.hpp"
#include "tests/scenarios/load/scenario_text.hpp"
#include "tests/support/scratch_folder.hpp"

namespace gpuwait::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string with(const std::string& keys) { return task("a", "{ kernel = 'empty' }", keys); }
std::string in_process(const std::string& keys) { return task("a") + "[[process]]\nname = 'main'\n" + keys; }

Texts examples_in_the_manual() {
  const std::string page = bytes_of(GPUWAIT_SCENARIO_PAGE);
  const std::string fence = "```toml\n";
  Texts examples;
  for (std::size_t at = 0; (at = page.find(fence, at)) != std::string::npos;) {
    at += fence.size();
    examples.push_back(page.substr(at, page.find("```", at) - at));
  }
  return examples;
}

TEST(Manual, EveryExampleLoads) {
  const Texts examples = examples_in_the_manual();
  ASSERT_GE(examples.size(), 2U);
  for (const std::string& example : examples) expect_outcomes({{example, accepted}});
  EXPECT_EQ(load(examples.front()).mixes.size(), 3U);
}

TEST(Finding, ReadsAFileAndNamesTheScenarioAfterIt) {
  const ScratchFolder folder;
  put_bytes(folder / "my mix.toml", task("a"));
  const Scenario scenario = load_scenario(find_scenario(folder / "my mix.toml"));
  EXPECT_EQ(scenario.source, (ScenarioSource{.name = "my mix", .text = task("a"), .seed = 1}));
}

TEST(Finding, SaysWhyAFileCannotBeRead) {
  const ScratchFolder folder;
  put_bytes(folder / "full.toml", std::string(limit::file_bytes, '#'));
  put_bytes(folder / "large.toml", std::string(limit::file_bytes + 1, '#'));
  for (const Outcome& row : {Outcome{"none.toml", "No such file or directory); `gpuwait list`"},
                             {".", "Is a directory"},
                             {"large.toml", "at most 1 MiB"},
                             {"full.toml", accepted}}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, row.message,
                        refusal_of([&] { find_scenario(folder / row.text); }));
  }
}

TEST(Finding, KnowsEveryBuiltInScenarioAndItsNearMisses) {
  for (const BuiltIn& built_in : library_scenarios()) {
    const std::string name(built_in.name);
    EXPECT_EQ(find_scenario(name).text, built_in.text);
    EXPECT_EQ(refusal_of([&] { load_scenario(find_scenario(name)); }), accepted);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "did you mean \"" + name + '"',
                        refusal_of([&] { find_scenario(name + "x"); }));
  }
}

TEST(Finding, EveryScenarioOfTheSurveyLoads) {
  for (const BuiltIn& built_in : survey_scenarios())
    expect_outcomes({{std::string(built_in.text), accepted}});
}

TEST(Saving, LineEndsAndAByteOrderMarkChangeNothing) {
  const std::string clean =
      "question = '''\nWhy\nwait?'''\n" + task("a", "\n{ kernel = 'spin', block_time = '5 µs' }, # ok\n");
  const Scenario expected = load(clean);
  const std::string crlf = replaced(clean, "\n", "\r\n");
  for (const std::string& text : {crlf, "\uFEFF" + clean, "\uFEFF" + crlf, replaced(clean, " = ", "\t=\t"),
                                  clean.substr(0, clean.find_last_not_of('\n') + 1)}) {
    const Scenario scenario = load(text);
    EXPECT_TRUE(scenario.mixes.at(0).tasks == expected.mixes.at(0).tasks) << text;
    EXPECT_EQ(scenario.question.text, "Why\nwait?");
  }
}

TEST(Saving, WhatIsNotTomlIsNamed) {
  expect_outcomes({
      {std::string("\xff\xfen\0a\0", 6), "UTF-16"},
      {task("a") + "# 5 \xb5s\n", "mix.toml:5: this line is not UTF-8"},
      {task("a") + "# \xc2", "mix.toml:5: this line is not UTF-8"},
      {replaced(task("a"), "\n", "\r"), "mix.toml:1: a line ends in a lone carriage return"},
      {"\nduration = 5us\n", "mix.toml:2:"},
      {"duration = 5us\n", "\n  duration = 5us\nWords and values with units need straight quotes"},
      {"duration = 5µs\n", "need straight quotes"},
      {"duration = 5 µs\n", "need straight quotes"},
      {"duration = “5us”\n", "need straight quotes"},
      {"durée = '5us'\n", "not valid TOML"},
      {"duration\u00a0= '5us'\n", "no-break space"},
      {task("a", "{ kernel = 'spin',\n block_time = '5us' }"), "must end on the line where it starts"},
      {task("a", "{ kernel = 'empty', }"), "not after the last"},
      {"[task]\nname = 'a'\n[task]\n", "[[task]] with two brackets"},
      {"", "has no [[task]]"},
      {"\uFEFF", "has no [[task]]"},
  });
}

TEST(Saving, ADamagedFileLoadsOrIsRefusedWithItsName) {
  const Texts examples = examples_in_the_manual();
  ASSERT_FALSE(examples.empty());
  const Texts insertions{"", "\n", "\"", "[", "]", "{", "}", "$", "0", "-", ".", ",", "=", "µ", "\xff", "#"};
  const auto below = [](std::size_t count) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, count));
  };
  EXPECT_TRUE(rc::check([&] {
    for (std::string text : examples) {
      const std::size_t at = below(text.size());
      text.replace(at, below(4), insertions[below(insertions.size())]);
      const std::string message = refusal_of([&] { load(text); });
      RC_ASSERT(message == accepted || message.starts_with("mix.toml:"));
    }
  }));
}

TEST(Spelling, Times) {
  for (const std::string time : {"5us", "5 us", "5 µs", "5 \u03bcs", "5\u00a0µs", "5\u202fµs", "0.005ms",
                                 ".005 ms", "5000ns", "5e-6s", " 5US ", "+5usec", "5 microseconds"}) {
    EXPECT_EQ(mix_of("warmup = '" + time + "'\n" + task("a")).timing.warmup, 5us) << time;
  }
  EXPECT_EQ(mix_of("warmup = 0\n" + task("a")).timing.warmup, 0us);
  EXPECT_EQ(mix_of("warmup = '1.5 min'\n" + task("a")).timing.warmup, 90s);
}

TEST(Spelling, Sizes) {
  const auto bytes = [](const std::string& size) {
    return task_of("{ memset = " + size + " }").steps.at(0).as<MemsetStep>()->bytes;
  };
  for (const char* size :
       {"1048576", "1_048_576", "'1048576'", "'1MiB'", "'1 mib'", "'1024 KiB'", "1.048576e6"})
    EXPECT_EQ(bytes(size), 1 << 20) << size;
  EXPECT_EQ(bytes("'1.5 MB'"), 1'500'000);
  EXPECT_EQ(bytes("'48KB'"), 48'000);
}

TEST(Spelling, WordsAndSwitches) {
  for (const std::string word : {"high", "High", "HIGH", " highest "})
    EXPECT_EQ(mix_of(with("priority = '" + word + "'")).tasks.at(0).streams.at(0).priority, highest_priority);
  for (const std::string word : {"per-thread", "per_thread", "Per Thread"})
    EXPECT_EQ(mix_of(with("stream = '" + word + "'")).tasks.at(0).streams.at(0).kind, StreamKind::per_thread);
  for (const std::string word : {"true", "'on'", "'Yes'", "false", "'OFF'", "'no'"}) {
    const bool on = word == "true" || word == "'on'" || word == "'Yes'";
    const Mix mix = mix_of("mps = " + word + "\n" + with("graph = " + word));
    EXPECT_EQ(mix.processes.at(0).setup.mps, on) << word;
    EXPECT_EQ(mix.tasks.at(0).graph, on ? GraphMode::plain : GraphMode::none) << word;
  }
}

TEST(Errors, GiveFileLineKeyAndRemedy) {
  EXPECT_EQ(refusal_of([] { load(task("urgent", "{ kernel = 'spin', block_time = 5 }")); }),
            R"(mix.toml:3:42: task "urgent": block_time = 5 has no unit; write "5us" or "5ms")");
  EXPECT_EQ(refusal_of([] { load(with("priorty = 'high'")); }),
            R"(mix.toml:4:1: task "a": the key "priorty" has no meaning here; did you mean "priority"?)");
  expect_outcomes({
      {"Duration = '1s'\n" + task("a"), R"(did you mean "duration"?)"},
      {replaced(task("a"), "task", "tasks"), R"(did you mean "task"?)"},
      {with("priority = 'hihg'"), R"(did you mean "high"?)"},
      {with("priority = 'urgent'"), "choose from high, low"},
      {with("priority = ['high', 'low']"), "to sweep, use [params]"},
      {with("duration = '1s'"), "move it to the top of the file"},
      {"duration = '0,5s'\n" + task("a"), "has a comma"},
      {"duration = '5 m'\n" + task("a"), "is not a time"},
      {"duration = nan\n" + task("a"), "is not a time"},
      {"duration = 00:00:05\n" + task("a"), "is not a time"},
      {"duration = '-1s'\n" + task("a"), "between 0 and one hour"},
      {"name = 'a/b'\n" + task("a"), R"(may not contain "/")"},
      {task("a", "{ memset = '5 ms' }"), "is not a size"},
      {task("a", "{ memset = 1.5 }"), "has no unit"},
      {"[[task]]\nsteps = []", "name is missing; add for instance"},
      {"[[task]]\nname = 'a'", "steps is missing"},
      {"task = ['a']", "must be a table"},
      {task(""), "must have 1 to 200 characters"},
      {task("a#0"), R"(may not contain "#")"},
      {task("a") + task("a"), "is the name of an earlier task"},
  });
}

TEST(Top, HasDefaults) {
  const Mix mix = mix_of(task("a"));
  EXPECT_EQ(mix.timing, (Timing{.duration = 1s, .warmup = 50ms, .round_gap = 200us}));
  EXPECT_TRUE(mix.processes == std::vector<ProcessSpec>{{.name = "main"}});
  const TaskSpec& only = mix.tasks.at(0);
  EXPECT_TRUE(only == (TaskSpec{.name = "a",
                                .place = R"(mix.toml:1:1: task "a")",
                                .process = "main",
                                .streams = {StreamSpec{}},
                                .steps = only.steps}));
}

TEST(Top, ReadsEveryKey) {
  const Scenario scenario = load(
      "name = 'n'\nquestion = 'Why?'\nrounds = 7\nwarmup = '1ms'\nround_gap = '2ms'\ntimeout = '3s'\nseed = "
      "9\n" +
      task("a"));
  EXPECT_EQ(scenario.source.name, "n");
  EXPECT_EQ(scenario.source.seed, 9U);
  EXPECT_EQ(scenario.question.text, "Why?");
  EXPECT_EQ(scenario.mixes.at(0).timing,
            (Timing{.rounds = 7, .warmup = 1ms, .round_gap = 2ms, .timeout = 3s}));
  expect_outcomes({{"rounds = 5\nduration = '1s'\n" + task("a"), "set only rounds"},
                   {"round_gap = '1ms'\n" + task("a"), "needs rounds"}});
}

TEST(Tasks, ReadEveryKey) {
  const TaskSpec spec =
      mix_of(with("process = 'p'\ncopies = 3\nin_flight = 4\ncpus = [0, 2]\ncontext = 'own'\n"
                  "partition = 'none'\ngraph = 'node priorities'"))
          .tasks.at(0);
  EXPECT_EQ(spec.process, "p");
  EXPECT_EQ(spec.copies, 3);
  EXPECT_EQ(spec.in_flight, 4);
  EXPECT_EQ(spec.cpus, (std::vector{0, 2}));
  EXPECT_FALSE(spec.shares_cpu);
  EXPECT_TRUE(mix_of(with("cpus = 'shared'")).tasks.front().shares_cpu);
  EXPECT_TRUE(spec.own_context);
  EXPECT_EQ(spec.partition, "");
  EXPECT_EQ(spec.graph, GraphMode::node_priorities);
}

TEST(Tasks, Release) {
  const auto release = [](const std::string& value, const std::string& top = "") {
    return mix_of(top + with("release = " + value)).tasks.at(0).release;
  };
  EXPECT_EQ(release("'back to back'"), ReleaseSpec{});
  EXPECT_EQ(release("{ every = '2ms', jitter = '2ms' }"), (ReleaseSpec{Release::periodic, 2ms, 2ms}));
  EXPECT_EQ(release("{ poisson = '2ms' }"), (ReleaseSpec{Release::poisson, 2ms}));
  EXPECT_EQ(release("{ pause = '2ms', jitter = '3ms' }"), (ReleaseSpec{Release::back_to_back, 2ms, 3ms}));
  EXPECT_EQ(release("{ at = '2ms' }", "rounds = 5\n"), (ReleaseSpec{Release::rounds, 2ms}));
  expect_outcomes({
      {with("release = '2ms'"), "must be a table, such as { every"},
      {with("release = { evry = '2ms' }"), R"(did you mean "every"?)"},
      {with("release = { every = 0 }"), "must be at least"},
      {with("release = { every = '2ms', pause = '1ms' }"), "a second way to release"},
      {with("release = { every = '2ms', jitter = '3ms' }"), "longer than every"},
      {with("release = { poisson = '2ms', jitter = '1ms' }"), "adds nothing"},
      {with("release = { at = '2ms' }"), "needs rounds"},
      {"rounds = 5\n" + with("release = { every = '2ms' }"), "does not go with rounds"},
      {"rounds = 5\n" + with("in_flight = 2"), "does not go with rounds"},
  });
}

TEST(Processes, ReadEveryKey) {
  const std::string process = in_process(
      "copies = 2\nwait = 'blocking'\nenv = { A = 8, B = '$$x' }\npartitions = { big = 'rest', small = 8 }\n"
      "mps_threads = '80%'\nmps_priority = 'below normal'");
  ProcessSpec expected{.name = "main",
                       .copies = 2,
                       .setup = {.environment = {{"A", "8"}, {"B", "$x"}}, .wait = WaitMode::blocking},
                       .partitions = {{"small", 8}, {"big", std::nullopt}}};
  EXPECT_TRUE(mix_of(process).processes.at(0) == expected);
  expected.setup.mps = true;
  expected.setup.environment["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"] = "80";
  expected.setup.environment["CUDA_MPS_CLIENT_PRIORITY"] = "1";
  EXPECT_TRUE(mix_of("mps = true\n" + process).processes.at(0) == expected);
  expect_outcomes({
      {task("a") + "[[process]]\nname = 'mian'", R"(no task names; did you mean "main"?)"},
      {in_process("[[process]]\nname = 'main'"), "an earlier process"},
      {in_process("env = { CUDA_VISIBLE_DEVICES = 1 }"), "use --device"},
      {in_process("env = { CUDA_MPS_PIPE_DIRECTORY = 'x' }"), "use mps = true"},
      {in_process("env = { 'A=B' = 1 }"), "not a variable's name"},
      {in_process("env = { A = '$HOME' }"), "write $$ for a $"},
      {in_process("partitions = { a = 'rest', b = 'rest' }"), "a second partition"},
      {in_process("mps_threads = 0.8"), "whole percentage from 1 to 100"},
  });
}

TEST(Processes, NoCopiesMeansAbsent) {
  const Mix mix =
      mix_of(task("a") + task("b", "{ sleep = 0 }", "process = 'p'") +
             task("c", "{ sleep = 0 }", "process = 'q'\ncopies = 0") + "[[process]]\nname = 'p'\ncopies = 0");
  EXPECT_EQ(mix.tasks.size(), 1U);
  EXPECT_EQ(mix.processes.size(), 1U);
  expect_outcomes({{with("copies = 0"), "no task runs; look at"}});
}

TEST(Limits, OfTimingTasksAndProcesses) {
  const std::string full = in_process("copies = 32\n");
  expect_outcomes({
      {"duration = '1h'\n" + task("a"), accepted},
      {"duration = '3601s'\n" + task("a"), "between 0 and one hour"},
      {"duration = '999ns'\n" + task("a"), R"(at least "1us")"},
      {"rounds = 1e6\n" + task("a"), accepted},
      {"rounds = 1000001\n" + task("a"), "from 1 to 1,000,000"},
      {"rounds = 1.5\n" + task("a"), "whole number"},
      {with("in_flight = 1024"), accepted},
      {with("in_flight = 1025"), "from 1 to 1,024"},
      {with("cpus = 'sharde'"), "did you mean \"shared\""},
      {with("cpus = 1024"), "from 0 to 1,023"},
      {with("copies = 256"), accepted},
      {with("copies = 256") + task("b"), "257 tasks in 1 processes are too many"},
      {full, accepted},
      {full + task("b", "{ sleep = 0 }", "copies = 8"), "288 tasks in 32 processes"},
      {full + task("b", "{ sleep = 0 }", "process = 'p'"), "33 tasks in 33 processes"},
      {task(std::string(200, 'a')), accepted},
      {task(std::string(201, 'a')), "1 to 200 characters"},
  });
}

}  // namespace
}  // namespace gpuwait::test
