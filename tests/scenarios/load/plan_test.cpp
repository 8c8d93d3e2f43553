// What is refused before a run, and how a mix is fitted to a GPU and to time.

#include "scenarios/plan/plan.hpp"

#include <algorithm>

#include "scenarios/plan/schedule.hpp"
#include "tests/scenarios/load/scenario_text.hpp"

namespace gpuwait::test {
namespace {

constexpr const char* record = "{ record = 'ready' }";
constexpr const char* wait = "{ wait = 'ready' }";
constexpr const char* resident = "{ kernel = 'persistent', item_time = '5us' }";

TEST(Deadlock, Events) {
  expect_outcomes({
      {task("a", wait), R"(mix.toml:3:10: task "a": this wait for event "ready" would never end)"},
      {task("a", "{ sync = 'event', event = 'ready' }"), R"(add { record = "ready" })"},
      {task("a", wait) + task("b", record), accepted},
      {task("a", wait) + task("b", "{ record = 'raedy' }"), R"(did you mean "raedy"?)"},
      {task("a", wait) + task("b", record, "process = 'p'"), "no task of this process records it"},
      {task("a", wait) + task("b", record, "copies = 0"), "no task of this process records it"},
      {task("a", wait) + task("b", record, "copies = 2"), "is ambiguous"},
      {task("a", wait) + task("b", record) + task("c", record), "is ambiguous"},
      {task("a", wait, "copies = 2") + task("b", record), accepted},
      {task("a", wait) + task("b", record, "graph = true"), "only inside its graph"},
      {task("a", "{ wait = 'e' }, { record = 'e' }"), "records it only later"},
      {task("a", "{ record = 'e' }, { wait = 'e' }", "copies = 2"), accepted},
      {task("a", "{ wait = 'y' }, { record = 'x' }") + task("b", "{ wait = 'x' }, { record = 'y' }"),
       "in a cycle"},
      {task("a", "{ record = 'x' }, { wait = 'y' }") + task("b", "{ wait = 'x' }, { record = 'y' }"),
       accepted},
      {"[params]\nn = [1, 0]\n" + task("a", wait) + task("b", record, "when = { n = 1 }"), "would never end"},
  });
}

std::string locks(const std::string& outer, const std::string& inner) {
  return "{ lock = '" + outer + "', steps = [{ lock = '" + inner + "', steps = [{ host = 0 }] }] }";
}

TEST(Deadlock, Locks) {
  const std::string chain = task("a", locks("x", "y")) + task("b", locks("y", "z"));
  expect_outcomes({
      {task("a", locks("x", "x")), "closes a cycle"},
      {task("a", "{ lock = 'x', repeat = 2, steps = [{ host = 0 }] }"), accepted},
      {chain + task("c", locks("z", "x")), R"(task "c": this taking of lock "x" inside lock "z")"},
      {chain + task("c", locks("x", "z")), accepted},
      {chain + task("c", locks("z", "x"), "process = 'p'"), accepted},
  });
}

TEST(Deadlock, BesideAPersistentKernel) {
  const std::string server = "rounds = 2\n" + task("a", resident);
  for (const char* steps : {"{ sync = 'device' }", "{ malloc = 'b', size = 1 }, { free = 'b' }",
                            "{ kernel = 'empty', cold = true }"}) {
    expect_outcomes({{server + task("b", steps), "waits for the persistent kernel to leave"},
                     {server + task("b", steps, "process = 'p'"), accepted},
                     {server + task("b", steps, "context = 'own'"), accepted}});
  }
  expect_outcomes({{server + task("b", "{ sync = 'stream' }"), accepted}});
}

TEST(Consistency, BuffersAndColdKernels) {
  const std::string cold = task("a", "{ kernel = 'empty', cold = true, repeat = 2 }");
  expect_outcomes({
      {task("a", "{ malloc = 'b', size = 1 }"), R"(every job would leak "b"; add { free = "b" })"},
      {task("a", "{ free = 'b' }"), "has no malloc before it"},
      {task("a", "{ malloc = 'b', size = 1, repeat = 2 }, { free = 'b' }"), "allocated again"},
      {task("a", "{ repeat = 2, steps = [{ malloc = 'b', size = 1 }, { free = 'b' }] }"), accepted},
      {cold, "use rounds"},
      {"rounds = 500\n" + cold, accepted},
      {"rounds = 501\n" + cold, "at most 1000 such launches"},
  });
}

TEST(Consistency, Graphs) {
  for (const char* steps :
       {"{ sync = 'stream' }", "{ host = 0 }", "{ copy = 'h2d', size = 1, memory = 'pageable' }",
        "{ copy = 'h2d', size = 1, async = false }", "{ kernel = 'empty', cold = true }", resident, wait,
        "{ malloc = 'b', size = 1 }, { free = 'b' }", "{ lock = 'l', steps = [{ memset = 1 }] }"}) {
    const std::string others = "rounds = 2\n" + task("b", record);
    expect_outcomes({{others + task("a", steps, "graph = true"), "a graph cannot hold this"},
                     {others + task("a", steps), accepted}});
  }
  expect_outcomes({
      {task("a", "{ memset = 1 }", "graph = true\nstream = 'bus'"), "use numbered ones"},
      {task("a",
            "{ kernel = 'empty' }, { record = 'e' }, { wait = 'e', stream = 1 }, { memset = 1 }, "
            "{ copy = 'd2h', size = 1 }, { host_function = 0 }",
            "graph = true"),
       accepted},
  });
}

TEST(Consistency, WhatTasksShare) {
  const auto user = [](const std::string& name, const std::string& keys) {
    return task(name, "{ memset = 1 }", keys);
  };
  const std::string split = "[[process]]\nname = 'main'\npartitions = { small = 8, large = 'rest' }\n";
  const std::string bus = user("a", "stream = 'bus'");
  expect_outcomes({
      {bus + user("b", "stream = 'bus'"), accepted},
      {bus + user("b", "stream = 'bus'\npriority = 'high'"), "make them agree"},
      {bus + user("b", "stream = 'bus'\npriority = 'high'\nprocess = 'p'"), accepted},
      {bus + user("b", "stream = 'bus'\npartition = 'small'") + split, "make them agree"},
      {user("a", "stream = 'bus'\ncontext = 'own'"), "cannot share a stream"},
      {user("a", "stream = 'default'\ncontext = 'own'"), accepted},
      {user("a", "partition = 'small'") + split, accepted},
      {user("a", "partition = 'smal'") + split, R"(did you mean "small"?)"},
      {user("a", "partition = 'small'\nstream = 'default'") + split, "only non-blocking streams"},
      {user("a", "partition = 'small'\ncontext = 'own'") + split, "is a context itself"},
      {task("a", resident) + task("b", "{ kernel = 'persistent', item_time = '9us', items = 2 }"), accepted},
      {task("a", resident) + task("b", "{ kernel = 'persistent', item_time = 0, blocks = 2 }"),
       "one persistent kernel"},
      {task("a", resident, "context = 'own'"), "one persistent kernel"},
  });
}

Device hopper() {
  return {.name = "Hopper",
          .limits = DeviceLimits{.compute_major = 9,
                                 .sms = 132,
                                 .threads_per_sm = 2048,
                                 .threads_per_block = 1024,
                                 .blocks_per_sm = 32,
                                 .registers_per_sm = 65536,
                                 .registers_per_block = 65536,
                                 .shared_per_sm = 228 * 1024,
                                 .shared_per_block = 48 * 1024,
                                 .shared_per_block_opt_in = 227 * 1024,
                                 .shared_reserved_per_block = 1024}};
}

Device turing() {
  return {.name = "Turing",
          .limits = DeviceLimits{.compute_major = 7,
                                 .compute_minor = 5,
                                 .sms = 40,
                                 .threads_per_sm = 1024,
                                 .threads_per_block = 1024,
                                 .blocks_per_sm = 16,
                                 .registers_per_sm = 65536,
                                 .registers_per_block = 65536,
                                 .shared_per_sm = 64 * 1024,
                                 .shared_per_block = 48 * 1024,
                                 .shared_per_block_opt_in = 64 * 1024}};
}

Step empty_kernel(const std::string& keys) {
  return task_of("{ kernel = 'empty', " + keys + " }").steps.at(0);
}

TEST(Fitting, TurnsSizesIntoBlocks) {
  const std::vector<std::pair<std::string, Dimensions>> rows{
      {"blocks = [3, 2]", {3, 2, 1}},
      {"blocks = '8 waves', threads = 1024", {8 * 2 * 132, 1, 1}},
      {"blocks = '1 wave', threads = 32", {32 * 132, 1, 1}},
      {"blocks = '1 wave', threads = 256, registers = 128", {2 * 132, 1, 1}},
      {"blocks = '1 wave', shared_memory = '64KiB'", {3 * 132, 1, 1}},
      {"blocks = '1 wave', fill_sm = true, leave_sms = 2", {130, 1, 1}},
      {"blocks = '0.5 per sm'", {66, 1, 1}},
      {"blocks = '0.001 per sm'", {1, 1, 1}},
      {"blocks = '1 per sm', cluster = [4, 2]", {64, 2, 1}},
  };
  for (const auto& [keys, grid] : rows)
    EXPECT_EQ(fit_in_advance(empty_kernel(keys), hopper()).shape.grid, grid) << keys;
  const Step waves = empty_kernel("blocks = '8 waves', threads = 1024");
  EXPECT_EQ(fit_in_advance(waves, turing()).shape.grid[0], 8U * 40);
  EXPECT_EQ(fit_kernel(waves, {.registers = 32}, hopper(), 8).wave, 16);
  const FittedKernel fat = fit_kernel(empty_kernel("fill_sm = true"), {.static_shared = 1024}, hopper(), 132);
  EXPECT_EQ(fat.shape.dynamic_shared, 226 * 1024);
}

TEST(Fitting, RefusesALaunchThatCouldNeverStart) {
  const auto empty = [](const std::string& keys) { return "{ kernel = 'empty', " + keys + " }"; };
  const std::vector<Outcome> rows{
      {empty("shared_memory = '227KiB'"), accepted},
      {empty("shared_memory = 232449"),
       R"(mix.toml:3:10: task "a": shared_memory: a block would need 232,449 bytes, and Hopper gives one at most 232,448)"},
      {empty("threads = 512, registers = 128"), accepted},
      {empty("threads = 1024, registers = 128"), "use fewer threads or registers"},
      {empty("threads = 1024, blocks = 264, cooperative = true"), accepted},
      {empty("threads = 1024, blocks = 265, cooperative = true"), "holds 264 of its 265 blocks"},
      {"{ kernel = 'persistent', item_time = 0, blocks = '2 waves' }", "resident as a whole"},
      {empty("blocks = 3, cluster = 2"), "a multiple of cluster"},
      {empty("blocks = '1e6 waves', threads = 32"), "more than a grid can have"},
  };
  for (const Outcome& row : rows) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, row.message, refusal_of([&] {
                          Scenario scenario = load(task("a", row.text));
                          fit_to_device(scenario, hopper());
                        }));
  }
}

TEST(Fitting, SkipsOnlyThePointsThatTheGpuLacksAFeatureFor) {
  const auto reasons = [](const Device& device) {
    Scenario scenario =
        load("[params]\nc = [1, 2]\nspare = [0, 40]\n" +
             task("a", "{ kernel = 'empty', blocks = '1 wave', cluster = '$c', leave_sms = '$spare' }"));
    fit_to_device(scenario, device);
    Texts texts;
    for (const Mix& mix : scenario.mixes) texts.push_back(mix.point.skipped.value_or(""));
    return texts;
  };
  const std::string none_left = "leave_sms = 40 leaves none of the 40 SMs";
  EXPECT_EQ(reasons(hopper()), Texts(4));
  EXPECT_EQ(
      reasons(turing()),
      (Texts{"", none_left, "cluster launch needs compute capability 9.0, which Turing lacks", none_left}));
}

TEST(Alone, IsOneCopyForATenthOfTheTimeWithNoWaitsForOthers) {
  const Mix mix = mix_of(task("a", record) +
                         task("b", "{ wait = 'ready' }, { record = 'own' }, { wait = 'own' }", "copies = 3") +
                         "[[process]]\nname = 'main'\ncopies = 2");
  const Mix single = alone(mix, 1);
  EXPECT_EQ(mix.thread_count(), 8);
  EXPECT_EQ(single.thread_count(), 1);
  EXPECT_EQ(single.timing, (Timing{.duration = 90ms, .warmup = 10ms, .round_gap = 200us}));
  EXPECT_TRUE(single.tasks.at(0).steps ==
              std::vector(mix.tasks[1].steps.begin() + 1, mix.tasks[1].steps.end()));
  const Timing rounds = alone(mix_of("rounds = 200\n" + task("a")), 0).timing;
  EXPECT_EQ(rounds, (Timing{.rounds = 19, .warmup = 1ns, .round_gap = 200us}));
  EXPECT_EQ(alone(mix_of(task("a", "{ host = '20ms' }")), 0).timing,
            (Timing{.duration = 100ms, .round_gap = 200us}));
  EXPECT_EQ(alone(mix_of("rounds = 3\n" + task("a")), 0).timing.rounds, 1);
}

TEST(Alone, LeavesAStepToATaskThatOnlyWaits) {
  const Mix single = alone(mix_of(task("a", wait) + task("b", record)), 0);
  EXPECT_TRUE(single.tasks.at(0).steps.at(0).action == Action(HostTimeStep{}));
}

TEST(Alone, CopiesAreNumberedOnlyIfThereAreSeveral) {
  EXPECT_EQ(copy_name("a", 0, 1), "a");
  EXPECT_EQ(copy_name("a", 0, 2), "a#0");
}

TEST(Passes, AddUpToTheWhole) {
  const std::vector<std::pair<std::string, std::size_t>> rows{
      {"duration = '10s'\n" + task("a"), 1},
      {"duration = '61.000000001s'\n" + task("a"), 7},
      {"duration = '1h'\n" + task("a"), 360},
      {"duration = '60s'\n" + task("a", "{ host = 0 }", "release = { every = '1s' }"), 3},
      {"rounds = 200\n" + task("a"), 1},
      {"rounds = 25\n" + task("a", "{ sleep = '1s' }"), 3},
      {"rounds = 2\n" + task("a", "{ sleep = '1min' }"), 2},
  };
  for (const auto& [text, count] : rows) {
    const Mix mix = mix_of(text);
    const std::vector<Timing> passes = passes_of(mix);
    EXPECT_EQ(passes.size(), count) << text;
    Timing left = mix.timing;
    for (const Timing& pass : passes) {
      left.duration -= pass.duration;
      left.rounds -= pass.rounds;
      EXPECT_EQ(pass.warmup, 50ms);
    }
    EXPECT_EQ(left, (Timing{.warmup = 50ms, .round_gap = 200us})) << text;
  }
}

TEST(Timing, TheShortestJobIsItsLongestLane) {
  const std::string spin = "kernel = 'spin', block_time = '1ms'";
  const std::vector<std::pair<std::string, Nanos>> rows{
      {"{ host = 0 }", 1us},
      {"{ memset = 1, repeat = 7 }", 7us},
      {"{ " + spin + ", blocks = '2.5 waves' }", 2ms},
      {"{ " + spin + ", repeat = 6, streams = 2 }", 3ms},
      {"{ " + spin + " }, { sleep = '5ms' }", 5001us},
      {"{ kernel = 'fused', items = 9, item_time = '2ms' }", 2ms},
      {"{ sleep = '1h', repeat = 9 }", 1h},
  };
  for (const auto& [steps, time] : rows)
    EXPECT_LE(std::chrono::abs(shortest_job(task_of(steps)) - time), 1ns) << steps;
}

TEST(Timing, TheWatchdogAllowsForTheWorkAndForLateRecorders) {
  EXPECT_EQ(timeout_of(mix_of("timeout = '2ms'\n" + task("a"))), 2ms);
  const Nanos quick = timeout_of(mix_of(task("a")));
  EXPECT_GT(quick, 5s);
  EXPECT_LT(quick, 10s);
  const Mix slow =
      mix_of(task("a", "{ kernel = 'spin', block_time = '1s', blocks = '10 waves' }", "copies = 3"));
  EXPECT_EQ(cool_down_of(slow), 91s);
  EXPECT_GT(timeout_of(slow), 91s + 60s);
  EXPECT_GT(
      timeout_of(mix_of("rounds = 1\n" + task("a", wait) + task("b", record, "release = { at = '9s' }"))),
      9s);
}

std::vector<Nanos> draws(Schedule schedule, std::size_t count = 2000) {
  std::vector<Nanos> times(count);
  std::ranges::generate(times, [&] { return schedule.next(); });
  return times;
}

TEST(Schedule, PeriodicJobsStayInTheirPeriod) {
  const std::vector<Nanos> times = draws({{.release = {Release::periodic, 2ms, 1ms}}, 1, 0, 0});
  std::vector<Nanos> delays;
  delays.reserve(times.size());
  for (Nanos due{}; const Nanos time : times) delays.push_back(time - std::exchange(due, due + 2ms));
  std::ranges::sort(delays);
  EXPECT_GE(delays.front(), 0us);
  EXPECT_LE(delays.back(), 1ms);
  EXPECT_LT(std::chrono::abs(delays[500] - 250us), 40us);
  EXPECT_LT(std::chrono::abs(delays[1500] - 750us), 40us);
}

TEST(Schedule, PoissonIntervalsAreExponential) {
  const std::vector<Nanos> times = draws({{.release = {Release::poisson, 1ms}}, 1, 0, 0});
  EXPECT_TRUE(std::ranges::is_sorted(times));
  EXPECT_LT(std::chrono::abs(times.back() - 2s), 150ms);
  int above_the_mean = 0;
  for (Nanos last{}; const Nanos time : times)
    above_the_mean += time - std::exchange(last, time) > 1ms ? 1 : 0;
  EXPECT_NEAR(above_the_mean, 736, 70);
}

TEST(Schedule, PausesAndOffsetsDoNotAccumulate) {
  for (const Release kind : {Release::back_to_back, Release::rounds})
    EXPECT_EQ(draws({{.release = {kind, 3ms}}, 1, 0, 0}, 2), (std::vector<Nanos>{3ms, 3ms}));
}

TEST(Schedule, DependsOnSeedNameCopyAndPassOnly) {
  const TaskSpec spec{.name = "a", .release = {Release::periodic, 2ms, 1ms}};
  const std::vector<Nanos> times = draws({spec, 1, 0, 0}, 5);
  EXPECT_EQ(draws({{.name = "a", .process = "p", .release = spec.release, .in_flight = 2}, 1, 0, 0}, 5),
            times);
  for (const Schedule& other :
       {Schedule(spec, 2, 0, 0), Schedule(spec, 1 + (1ULL << 32U), 0, 0), Schedule(spec, 1, 1, 0),
        Schedule(spec, 1, 0, 1), Schedule({.name = "b", .release = spec.release}, 1, 0, 0)})
    EXPECT_NE(draws(other, 5), times);
}

}  // namespace
}  // namespace gpuwait::test
