// The parts of the scenario language that no built-in scenario uses.

#include <algorithm>

#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Language = GpuTest;

const Op& op_of(const Measured& seen, const std::string& step) {
  for (const Op& op : seen.trace.ops) {
    if (op.job && op.step && seen.trace.names[*op.step] == step) return op;
  }
  throw std::runtime_error("no op of the step " + step);
}

const Shape& shape_of(const Measured& seen, const std::string& step) {
  return seen.trace.shapes[op_of(seen, step).shape.value()];
}

void expect_verdicts_to_pass(const Measured& seen, std::size_t count) {
  EXPECT_EQ(std::ranges::count(seen.summary.verdicts, Outcome::pass, &Verdict::outcome), count)
      << seen.report;
}

// Waits for `time` nanoseconds, and writes to its buffer.
constexpr const char* linger_ptx = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .entry linger(.param .u64 buffer, .param .u32 time) {
  .reg .pred %p;
  .reg .b32 %t;
  .reg .b64 %a, %now, %end;
  ld.param.u64 %a, [buffer];
  ld.param.u32 %t, [time];
  mov.u64 %now, %globaltimer;
  cvt.u64.u32 %end, %t;
  add.u64 %end, %end, %now;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %p, %now, %end;
  @%p bra again;
  st.u64 [%a], %now;
  ret;
})";

std::string with_linger(const std::string& step) {
  return "rounds = 10\ntask = [{ name = 't', steps = [{ name = 'mine', " + step + " }] }]";
}

TEST_F(Language, AUsersKernelGetsItsArguments) {
  put_bytes(folder / "k.ptx", linger_ptx);
  const Measured seen = run_text(
      with_linger("kernel = 'linger', file = 'k.ptx', args = [{ buffer = '1KiB' }, { u32 = 300000 }]"));
  EXPECT_EQ(seen.trace.names[op_of(seen, "mine").name], "linger");
  EXPECT_GE(op_of(seen, "mine").ran.length(), 298us);
  EXPECT_LT(op_of(seen, "mine").ran.length(), 320us);
}

TEST_F(Language, WhatCannotBeLaunchedIsBadInput) {
  put_bytes(folder / "k.ptx", linger_ptx);
  put_bytes(folder / "bad.cubin", "not a cubin");
  for (const auto& [step, message] : std::vector<std::pair<std::string, std::string>>{
           {"kernel = 'linger', file = 'k.ptx', args = [{ buffer = '1KiB' }]",
            "takes parameters of [8, 4] bytes"},
           {"kernel = 'lingers', file = 'k.ptx'", "it has: linger"},
           {"kernel = 'linger', file = 'bad.cubin'", "not a valid cubin or PTX"},
           {"kernel = 'empty', threads = 1024, registers = 255", "use fewer threads or registers"},
           {"kernel = 'empty', shared_memory = '900KiB'", "ask for less"},
           {"kernel = 'empty', cooperative = true, blocks = '2 waves'", "resident as a whole"}}) {
    const Ending ending = run_gpuwait({"run", scenario_file(with_linger(step)), "-o", folder / "t"});
    EXPECT_TRUE(ending.exited(2)) << ending;
    EXPECT_THAT(ending.err, testing::AllOf(HasSubstr("test.toml:2:"), HasSubstr(message)));
    EXPECT_FALSE(std::filesystem::exists(folder / "t"));
  }
}

TEST_F(Language, KernelsHaveTheShapeThatWasAskedFor) {
  const Measured seen = run_text(R"(
rounds = 5
[[task]]
name = "t"
steps = [
  { name = "cube", kernel = "spin", blocks = [2, 3, 4], threads = [8, 4, 2], block_time = "20us" },
  { name = "fat", kernel = "compute", iterations = 1000, registers = 128, shared_memory = "60KiB" },
  { name = "together", kernel = "spin", blocks = "1 wave", cooperative = true, block_time = "500us" },
])");
  EXPECT_EQ(shape_of(seen, "cube").grid, (std::array{2U, 3U, 4U}));
  EXPECT_EQ(shape_of(seen, "cube").block, (std::array{8U, 4U, 2U}));
  EXPECT_EQ(shape_of(seen, "fat").registers, 128);
  EXPECT_EQ(shape_of(seen, "fat").shared_memory, 60 * 1024);
  EXPECT_LT(op_of(seen, "together").ran.length(), 700us);
}

TEST_F(Language, AClusterRunsOrIsSkipped) {
  const Measured seen =
      run_text(with_linger("kernel = 'spin', blocks = 8, cluster = 4, block_time = '20us'"));
  if (seen.trace.devices[{}].limits.value().compute_major < 9) {
    EXPECT_THAT(seen.report, HasSubstr("SKIPPED"));
  } else {
    EXPECT_EQ(shape_of(seen, "mine").grid[0], 8);
  }
}

TEST_F(Language, EventsSyncsAndHostFunctionsOrderWork) {
  const Measured seen = run_text(R"(
rounds = 20
expect = [
  { sequence = ["producer.make", "consumer.use"] },
  { sequence = ["consumer.use", "consumer.after"] },
  { sequence = ["consumer.after", "consumer.last"] },
  { task = "late.work", metric = "start_latency", stat = "min", min = "300us" },
]
[[task]]
name = "producer"
steps = [{ name = "make", kernel = "spin", block_time = "1ms" }, { record = "ready" }]
[[task]]
name = "consumer"
steps = [
  { wait = "ready" }, { name = "use", kernel = "spin", block_time = "200us" },
  { record = "used" }, { sync = "event", event = "used" },
  { name = "after", stream = 1, memset = "64MiB" }, { sync = "device" },
  { name = "last", stream = 2, kernel = "empty" },
]
[[task]]
name = "late"
steps = [{ host_function = "300us" }, { name = "work", kernel = "empty" }])");
  expect_verdicts_to_pass(seen, 4);
  EXPECT_EQ(op_of(seen, "after").kind, OpKind::memset);
  EXPECT_EQ(op_of(seen, "after").bytes, 64 << 20);
}

TEST_F(Language, EveryCopyIsMatchedToItsStepInAndOutOfAGraph) {
  const Measured seen = run_text(R"(
rounds = 10
[[task]]
name = "plain"
steps = [
  { name = "blocking", copy = "to-device", size = "3MiB", async = false, memory = "pageable" },
  { name = "local", copy = "on-device", size = "5MiB" },
]
[[task]]
name = "graph"
graph = true
steps = [
  { name = "up", copy = "to-device", size = "1MiB" },
  { name = "long", stream = 1, kernel = "spin", block_time = "400us" },
  { name = "clear", stream = 2, memset = "2MiB" },
  { name = "short", kernel = "spin", blocks = 3, block_time = "50us" },
  { name = "down", copy = "to-host", size = "4MiB" },
])");
  for (const auto& [step, mebibytes] :
       std::map<std::string, int>{{"up", 1}, {"clear", 2}, {"blocking", 3}, {"down", 4}, {"local", 5}}) {
    EXPECT_EQ(op_of(seen, step).bytes, mebibytes << 20) << step;
  }
  EXPECT_EQ(shape_of(seen, "short").grid[0], 3);
  EXPECT_GE(op_of(seen, "long").ran.length(), 400us);
}

TEST_F(Language, PoissonReleasesKeepTheirRateAndClampingIsReported) {
  const Measured seen = run_text(R"(
duration = "1s"
task = [{ name = "t", priority = -100, release = { poisson = "500us" }, steps = [{ kernel = "empty" }] }]
figures.rate = { task = "t", metric = "throughput" })");
  EXPECT_NEAR(seen.figure("rate"), 2000, 200);
  EXPECT_THAT(seen.report, HasSubstr("Priority -100 of t was clamped"));
}

TEST_F(Language, TheWatchdogNamesTheStepThatIsStuck) {
  const Ending ending = run_gpuwait({"run", "-o", folder / "t", scenario_file(R"(rounds = 1
timeout = "500ms"
[[task]]
name = "waiter"
steps = [{ lock = "l", steps = [{ wait = "e" }, { kernel = "empty" }] }]
[[task]]
name = "recorder"
release = { at = "20ms" }
steps = [{ lock = "l", steps = [{ record = "e" }] }])")});
  EXPECT_TRUE(ending.exited(4)) << ending;
  EXPECT_THAT(ending.err,
              testing::AllOf(HasSubstr("watchdog"), HasSubstr("test.toml:5:"), HasSubstr("wait for event")));
}

}  // namespace
}  // namespace gpuwait
