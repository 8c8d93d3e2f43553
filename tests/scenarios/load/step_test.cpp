// Every kind of step, and the streams, groups and repeats around them.

#include <algorithm>
#include <bit>

#include "tests/scenarios/load/scenario_text.hpp"
#include "tests/support/scratch_folder.hpp"

namespace gpuwait::test {
namespace {

std::string step(const std::string& keys) { return task("a", "{ " + keys + " }"); }
std::string empty(const std::string& keys) { return step("kernel = 'empty', " + keys); }

KernelStep kernel_of(const std::string& keys) {
  return std::get<KernelStep>(mix_of("rounds = 2\n" + step(keys)).tasks.at(0).steps.at(0).action);
}

std::vector<Action> actions_of(const std::string& steps) {
  std::vector<Action> actions;
  for (const Step& each : task_of(steps).steps) actions.push_back(each.action);
  return actions;
}

// -1 for a step that uses none.
std::vector<int> streams_used(const TaskSpec& task) {
  std::vector<int> streams;
  streams.reserve(task.steps.size());
  for (const Step& each : task.steps) streams.push_back(each.stream ? static_cast<int>(*each.stream) : -1);
  return streams;
}

TEST(Kernels, EveryKind) {
  using enum KernelKind;
  const std::vector<std::pair<std::string, KernelStep>> rows{
      {"kernel = 'Spin', block_time = '5us'", {.kind = spin, .block_time = 5us, .symbol = "gpuwait_spin"}},
      {"kernel = 'compute', iterations = 99", {.kind = compute, .amount = 99, .symbol = "gpuwait_compute"}},
      {"kernel = 'memory', size = '1KiB'", {.kind = memory, .amount = 1024, .symbol = "gpuwait_memory"}},
      {"kernel = 'empty'", {.kind = KernelKind::empty, .symbol = "gpuwait_empty"}},
      {"kernel = 'fused', items = 2, item_time = '5us'",
       {.kind = fused, .item_times = {5us, 5us}, .symbol = "gpuwait_fused"}},
      {"kernel = 'persistent', item_time = '5us'",
       {.kind = persistent, .registers = 64, .item_times = {5us}, .symbol = "gpuwait_queue"}},
  };
  for (auto [keys, expected] : rows) {
    expected.block = {128, 1, 1};
    EXPECT_TRUE(kernel_of(keys) == expected) << keys;
  }
}

TEST(Kernels, EveryKeyOfAShape) {
  EXPECT_TRUE(
      kernel_of("kernel = 'empty', blocks = [4, 2], threads = [8, 4, 2], registers = 128, cold = true, "
                "shared_memory = '48KiB', carveout = '50%', cooperative = true, cluster = [2, 2]") ==
      (KernelStep{.kind = KernelKind::empty,
                  .grid = {.blocks = {4, 2, 1}},
                  .block = {8, 4, 2},
                  .registers = 128,
                  .shared_memory = 48 * 1024,
                  .carveout_percent = 50,
                  .cooperative = true,
                  .cluster = Dimensions{2, 2, 1},
                  .cold = true,
                  .symbol = "gpuwait_empty_r128"}));
  EXPECT_TRUE(kernel_of("kernel = 'empty', fill_sm = true").fill_sm);
  EXPECT_TRUE(kernel_of("kernel = 'empty', carveout = 'default', cluster = 1") ==
              kernel_of("kernel = 'empty'"));
}

TEST(Kernels, Grids) {
  using enum GridSize::Unit;
  const std::vector<std::pair<std::string, GridSize>> rows{
      {"blocks = '64'", {.blocks = {64, 1, 1}}},
      {"blocks = '1 wave'", {.unit = waves}},
      {"blocks = '0.5 Waves'", {.unit = waves, .factor = 0.5}},
      {"blocks = '2 per SM'", {.unit = per_sm, .factor = 2}},
      {"blocks = '2/sm', leave_sms = 8", {.unit = per_sm, .factor = 2, .leave_sms = 8}},
      {"kernel_time = '1.06ms'", {.unit = waves, .factor = 11}},
      {"kernel_time = '1us'", {.unit = waves}},
  };
  for (const auto& [keys, grid] : rows)
    EXPECT_EQ(kernel_of("kernel = 'spin', block_time = '100us', " + keys).grid, grid) << keys;
}

TEST(Kernels, ARangeOfTimesIsTheSameForLaunchesAndItems) {
  const std::string range = "{ from = '10us', to = '160us' }";
  std::vector<Nanos> launches;
  for (const Action& action : actions_of("{ kernel = 'spin', repeat = 5, block_time = " + range + " }"))
    launches.push_back(std::get<KernelStep>(action).block_time);
  EXPECT_EQ(kernel_of("kernel = 'fused', items = 5, item_time = " + range).item_times, launches);
  EXPECT_FALSE(std::ranges::is_sorted(launches));
  std::ranges::sort(launches);
  EXPECT_EQ(launches, (std::vector<Nanos>{10us, 20us, 40us, 80us, 160us}));
}

TEST(Kernels, TheUsersOwnIsFoundBesideTheScenario) {
  const ScratchFolder folder;
  put_bytes(folder / "k.ptx", "");
  const auto with_args = [&](const std::string& args) {
    const std::string text = step("kernel = 'Scale', file = 'k.ptx', args = [" + args + "]");
    const Scenario scenario = load_scenario({.path = folder / "mix.toml", .text = text});
    return std::get<KernelStep>(scenario.mixes.at(0).tasks.at(0).steps.at(0).action);
  };
  const KernelStep kernel = with_args(
      "{ buffer = '1KiB' }, { i32 = -1 }, { u32 = 4294967295 }, { i64 = -1 }, { u64 = '9007199254740993' }, "
      "{ f32 = 0.5 }, { f64 = 2 }");
  EXPECT_EQ(kernel.kind, KernelKind::user);
  EXPECT_EQ(kernel.symbol, "Scale");
  EXPECT_EQ(kernel.file, folder / "k.ptx");
  EXPECT_EQ(kernel.arguments, (std::vector<Argument>{{.buffer = 1024},
                                                     {.bits = UINT32_MAX, .size = 4},
                                                     {.bits = UINT32_MAX, .size = 4},
                                                     {.bits = UINT64_MAX},
                                                     {.bits = 9007199254740993},
                                                     {.bits = std::bit_cast<std::uint32_t>(0.5F), .size = 4},
                                                     {.bits = std::bit_cast<std::uint64_t>(2.0)}}));
  for (const Outcome& row : {Outcome{"5", "needs a type"},
                             {"{ i33 = 5 }", R"(did you mean "i32"?)"},
                             {"{ i32 = 2147483648 }", "whole number"},
                             {"{ u32 = -1 }", "whole number"},
                             {"{ f32 = 1e39 }", "too large for a float"},
                             {"{ f64 = 'x' }", "must be a number"}}) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, row.message, refusal_of([&] { with_args(row.text); }));
  }
}

TEST(Kernels, Refusals) {
  expect_outcomes({
      {step("kernel = 'spinn'"), R"(did you mean "spin"?)"},
      {step("kernel = 'my_gemm'"), "a kernel of your own needs file"},
      {step("kernel = 'k', file = 'none.cubin'"), "starts from the scenario's folder"},
      {step("kernel = 'spin'"), "block_time is missing"},
      {step("kernel = 'compute'"), "iterations is missing"},
      {step("kernel = 'memory'"), "size is missing"},
      {step("kernel = 'fused'"), "item_time is missing"},
      {step("kernel = 'spin', block_time = { from = '1us', to = '2us' }"), "nothing to spread over"},
      {step("kernel = 'spin', block_time = '1us', kernel_time = '1ms', blocks = 1"), "keep either"},
      {step("kernel = 'spin', block_time = 0, kernel_time = '1ms'"), "above zero"},
      {step("kernel = 'persistent', item_time = 0, cold = true"), R"("cold" has no meaning here)"},
      {empty("block_time = '1us'"), R"("block_time" has no meaning here)"},
      {empty("blocks = '4 wavs'"), "is not a number of blocks"},
      {empty("blocks = '1000001 waves'"), "the most is 1,000,000"},
      {empty("blocks = '0 waves'"), "is not a number of blocks"},
      {empty("blocks = [1, 1, 1, 1]"), "a list [x, y, z]"},
      {empty("threads = [256, 512]"), "to sweep, use [params]"},
      {empty("leave_sms = 2"), "needs blocks in"},
      {empty("registers = 48"), "choose from 32, 64, 128, 255"},
      {empty("fill_sm = true, shared_memory = 1"), "remove shared_memory"},
  });
}

TEST(Steps, Copies) {
  using enum CopyStep::Direction;
  EXPECT_TRUE(
      actions_of("{ copy = 'to device', size = 1 }, { copy = 'D2H', size = 2, memory = 'pageable' }, "
                 "{ copy = 'on-device', size = 3, async = false }, "
                 "{ copy = 'upload', size = 11, chunks = 3 }") ==
      (std::vector<Action>{CopyStep{.direction = to_device, .bytes = 1},
                           CopyStep{.direction = to_host, .bytes = 2, .pinned = false},
                           CopyStep{.direction = on_device, .bytes = 3, .async = false}, CopyStep{.bytes = 3},
                           CopyStep{.bytes = 4, .offset = 3}, CopyStep{.bytes = 4, .offset = 7}}));
  EXPECT_EQ(task_of("{ copy = 'h2d', size = 1, async = false }").streams.at(0).kind,
            StreamKind::legacy_default);
}

TEST(Steps, EveryOtherKind) {
  using Use = EventStep::Use;
  using Host = HostTimeStep::Kind;
  const std::string steps =
      "{ memset = 8 }, { record = 'e' }, { wait = 'e' }, { sync = 'event', event = 'e' }, { sync = 'stream' "
      "}, "
      "{ sync = 'device' }, { malloc = 'b', size = 9 }, { free = 'b', async = true }, { host = '1us' }, "
      "{ sleep = '2us' }, { host_function = '3us' }, { lock = 'l', steps = [{ context = 'create' }] }";
  EXPECT_TRUE(actions_of(steps) ==
              (std::vector<Action>{MemsetStep{8}, EventStep{Use::record, "e"}, EventStep{Use::wait, "e"},
                                   EventStep{Use::sync, "e"}, SyncStep{false}, SyncStep{true},
                                   AllocationStep{"b", 9, false}, AllocationStep{"b", std::nullopt, true},
                                   HostTimeStep{Host::work, 1us}, HostTimeStep{Host::sleep, 2us},
                                   HostTimeStep{Host::function, 3us}, LockStep{"l", true}, ContextStep{},
                                   LockStep{"l", false}}));
  EXPECT_EQ(streams_used(task_of(steps)), (std::vector{0, 0, 0, -1, 0, -1, -1, 0, -1, -1, 0, -1, -1, -1}));
}

TEST(Steps, Refusals) {
  expect_outcomes({
      {step("kernal = 'spin', blocks = 4"), R"(did you mean "kernel"?)"},
      {step("blocks = 4, block_time = '5us'"), "kernel is missing"},
      {step("size = 4"), "does not say what it is"},
      {step("sleep = 0, host = 0"), R"("sleep" has no meaning here)"},
      {step("copy = 'h2d'"), "size is missing"},
      {step("copy = 'sideways', size = 1"), "choose from to-device, to-host, on-device"},
      {step("copy = 'h2d', size = 2, chunks = 3"), "from 1 to 2"},
      {step("sync = 'event'"), "event is missing"},
      {step("sync = 'stream', event = 'e'"), "goes with sync"},
      {step("lock = 'l'"), "steps is missing"},
      {empty("name = 'a.b'"), R"(may not contain ".")"},
      {empty("repeat = 0"), "nothing to do"},
      {task("a", "'spin'"), "must be a table"},
  });
}

TEST(Steps, MayBeWrittenAsTables) {
  const Mix mix = mix_of("[[task]]\nname = 'a'\n[[task.steps]]\nmemset = 1\n[[task.steps]]\nmemset = 2\n");
  ASSERT_EQ(mix.tasks.at(0).steps.size(), 2U);
  EXPECT_EQ(mix.tasks.at(0).steps[1].place, R"(mix.toml:5:1: task "a")");
}

TEST(Groups, RepeatAndHandDownTheirNameAndStream) {
  const TaskSpec spec = task_of(
      "{ name = 'g', repeat = 3, streams = 2, lock = 'none', steps = [{ memset = 1 }, { memset = 2, name = "
      "'own' }] }");
  EXPECT_EQ(streams_used(spec), (std::vector{0, 0, 1, 1, 0, 0}));
  EXPECT_EQ(spec.steps.at(4).name, "g");
  EXPECT_EQ(spec.steps.at(5).name, "own");
  EXPECT_EQ(streams_used(task_of("{ memset = 1, streams = 3 }")), (std::vector{0, 1, 2}));
}

TEST(Streams, AreToldApartByNumberNamePriorityAndKind) {
  const TaskSpec spec = task_of(
      "{ memset = 1 }, { memset = 1, stream = 1 }, { memset = 1, priority = 'low' }, "
      "{ memset = 1, stream_kind = 'blocking' }, { memset = 1, stream = 'bus' }, "
      "{ memset = 1, stream = 'default' }, { memset = 1, stream = 'per-thread' }, { memset = 1, stream = 0 }",
      "priority = -2");
  EXPECT_EQ(spec.streams,
            (std::vector<StreamSpec>{{.priority = -2},
                                     {.number = 1, .priority = -2},
                                     {},
                                     {.priority = -2, .kind = StreamKind::blocking},
                                     {.shared_name = "bus", .priority = -2},
                                     {.shared_name = "default", .kind = StreamKind::legacy_default},
                                     {.kind = StreamKind::per_thread}}));
  EXPECT_EQ(spec.steps.back().stream, 0U);
  EXPECT_EQ(task_of("{ memset = 1, stream = 0 }", "stream = 'default'").streams.at(0), StreamSpec{});
  EXPECT_EQ(task_of("{ memset = 1, stream = 1 }", "graph = true").streams.at(0), StreamSpec{});
  expect_outcomes({
      {empty("stream = 'default', priority = 'high'"), "cannot be given to a default stream"},
      {empty("stream = 'default', priority = 'low'"), accepted},
      {empty("stream = 'per-thread', stream_kind = 'blocking'"), "cannot be given to a default stream"},
      {empty("stream = 'bus', streams = 2"), "cannot go with a named stream"},
  });
}

std::string nested(int depth) {
  return depth == 0 ? "{ memset = 1 }" : "{ steps = [" + nested(depth - 1) + "] }";
}

TEST(Limits, OfOneStep) {
  expect_outcomes({
      {empty("threads = 1024, blocks = 2147483647, shared_memory = '1MiB'"), accepted},
      {empty("blocks = 8, cluster = 8"), accepted},
      {empty("shared_memory = '1 Kb'"), "are bits"},
      {empty("threads = 1025"), "from 1 to 1,024"},
      {empty("threads = [1, 1, 65]"), "from 1 to 64"},
      {empty("blocks = 2147483648"), "from 1 to 2,147,483,647"},
      {empty("blocks = [1, 65536]"), "from 1 to 65,535"},
      {empty("blocks = [2147483647, 65535, 65535]"), "the most is 2147483647"},
      {empty("cluster = [4, 4]"), "the most is 8"},
      {empty("shared_memory = '2MiB'"), "between 0 B and 1 MiB"},
      {empty("carveout = 101"), "from 0 to 100"},
      {empty("priority = -1001"), "from -1,000 to 1,000"},
      {step("memset = '1TiB'"), accepted},
      {step("memset = '1025GiB'"), "between 1 B and 1 TiB"},
      {step("kernel = 'memory', size = '33GiB'"), "between 16 B and 32 GiB"},
      {step("kernel = 'compute', iterations = 1e11"), "from 1 to 68,719,476,736"},
      {step("kernel = 'fused', item_time = 0, items = 10000"), accepted},
      {step("kernel = 'fused', item_time = 0, items = 10001"), "from 1 to 10,000"},
  });
}

TEST(Limits, OfAJob) {
  const std::string most = "{ copy = 'h2d', size = '1MiB', chunks = 100000 }";
  expect_outcomes({
      {task("a", nested(limit::nesting)), accepted},
      {task("a", nested(limit::nesting + 1)), "nest more than 8 deep"},
      {step("memset = 1, streams = 1024"), accepted},
      {task("b", "{ memset = 1 }, { memset = 1, streams = 1024, stream = 1 }"),
       R"(task "b": a task may have 1,024 streams)"},
      {task("a", most), accepted},
      {task("a", most + ", { memset = 1 }"), "a job may have 100,000 steps"},
  });
}

TEST(Limits, OfAWholeScenario) {
  expect_outcomes({
      {"[params]\nn = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]\n" +
           step("copy = 'h2d', size = '1MiB', chunks = 100000"),
       "1,000,000 steps over all its points"},
      {step("kernel = 'fused', item_time = 0, items = 10000, repeat = 1001"), "10,000,000 items"},
  });
}

}  // namespace
}  // namespace gpuwait::test
