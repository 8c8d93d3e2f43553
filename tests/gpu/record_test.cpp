// Records the programs in examples/. A test skips itself if what its program needs is not installed.

#include <fmt/format.h>

#include <csignal>
#include <set>
#include <thread>

#include "analysis/metrics/range_latency.hpp"
#include "analysis/waits/diagnosis.hpp"
#include "collectors/import/open_trace.hpp"
#include "os/host_clock.hpp"
#include "tests/gpu/gpu_test.hpp"

namespace gpuwait {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using Words = std::vector<std::string>;

std::string busy() { return beside_us("busy"); }

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Ending unrecorded(const Words& command) { return Program("/usr/bin/env", command, {}).finish(); }

Words mpirun(const std::string& ranks) {
  return {"mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks};
}

std::int64_t count(const Trace& trace, const auto& holds) { return std::ranges::count_if(trace.ops, holds); }
std::int64_t kernels(const Trace& trace) {
  return count(trace, [](const Op& op) { return op.kind == OpKind::kernel; });
}

void expect_explained(const Trace& trace) {
  const Analysis analysis(trace);
  const Diagnosis diagnosis = diagnose(analysis.index(), analysis.waits(), [](const Op&) { return true; }, 1);
  const double unknown = std::chrono::duration<double>(diagnosis.unexplained) / diagnosis.queued_at_head;
  testing::Test::RecordProperty("unknown", std::to_string(unknown));
  EXPECT_LT(unknown, 0.05);
}

// Not the runtime's call, and not a load that the runtime made on its way to the launch.
void expect_only_driver_launches(const Trace& trace) {
  std::set<std::string> calls;
  for (const Op& op : trace.ops) calls.insert(trace.names[op.call.value()]);
  EXPECT_THAT(calls, testing::Each(testing::ContainsRegex("^cu(Launch|GraphLaunch|Memcpy|Memset)")));
}

class Recording : public GpuTest {
 protected:
  // Fails the test unless the program succeeds and nothing is lost.
  Trace record(const Words& command, const Words& options = {}) {
    ending = run_gpuwait(Words{"record", "-o", trace_path()} + options + Words{"--"} + command);
    if (!ending.exited(0) || !fs::exists(trace_path()))
      throw std::runtime_error(testing::PrintToString(ending));
    Trace trace = open_trace(trace_path());
    EXPECT_EQ(trace.provenance.partial, std::nullopt);
    for (const auto& [name, lost] : trace.counters)
      EXPECT_TRUE(lost == 0 || name == counter::samples_torn) << name;
    return trace;
  }

  Ending ending;
};

TEST_F(Recording, KeepsLaunchesStreamsEventsAndRanges) {
  const Trace trace = record({busy(), "50", "200", "reset"});
  EXPECT_EQ(ending.out, "50 kernels ran\n");
  ASSERT_EQ(kernels(trace), 50);
  const Op& kernel = *std::ranges::find(trace.ops, OpKind::kernel, &Op::kind);
  EXPECT_EQ(trace.names[kernel.name], "work(unsigned long long)");
  EXPECT_EQ(trace.names[kernel.call.value()], "cudaLaunchKernel");
  EXPECT_EQ(trace.streams[kernel.stream].priority, -1);
  EXPECT_EQ(trace.streams[kernel.stream].kind, StreamKind::non_blocking);
  EXPECT_EQ(trace.processes[ProcessId{}].mps, false);
  EXPECT_GT(trace.devices[DeviceId{}].limits.value().sms, 0);
  EXPECT_EQ(trace.ranges.size(), 50);
  EXPECT_EQ(std::ranges::count_if(trace.calls,
                                  [&](const Call& call) {
                                    return call.kind == CallKind::event_sync && call.record &&
                                           trace.calls[*call.record].stream == kernel.stream;
                                  }),
            49);
}

TEST_F(Recording, LightKeepsAllButTheLinks) {
  const Trace trace = record({busy(), "50", "200", "reset"}, {"--light"});
  ASSERT_EQ(kernels(trace), 50);
  expect_only_driver_launches(trace);
  const Op& kernel = *std::ranges::find(trace.ops, OpKind::kernel, &Op::kind);
  EXPECT_EQ(trace.streams[kernel.stream].priority, -1);
  EXPECT_EQ(trace.streams[kernel.stream].kind, StreamKind::non_blocking);
  EXPECT_EQ(trace.ranges.size(), 50);
  EXPECT_EQ(std::ranges::count(trace.calls, CallKind::event_sync, &Call::kind), 49);
  EXPECT_TRUE(std::ranges::none_of(trace.calls, [](const Call& call) { return call.record.has_value(); }));
}

TEST_F(Recording, KeepsUpWithLaunchesBackToBack) {
  EXPECT_EQ(kernels(record({busy(), "200000", "0"})), 200'000);
}

TEST_F(Recording, KeepsAllButTheLastSecondOfAKilledProgram) {
  Program recorder(
      {"record", "-o", trace_path(), "--", "sh", "-c", R"(echo $$; exec "$0" 1000 20000)", busy()});
  ASSERT_TRUE(recorder.wait_to_say("running as"));
  std::this_thread::sleep_for(2500ms);
  const Nanos killed = read_clock(CLOCK_MONOTONIC_RAW);
  kill(std::stoi(recorder.finish(0s).out), SIGKILL);
  EXPECT_THAT(recorder.finish().fate, HasSubstr("signal 9"));
  const Trace trace = open_trace(trace_path());
  EXPECT_THAT(trace.provenance.partial.value(), HasSubstr("cut short"));
  Time last{};
  for (const Op& op : trace.ops) last = std::max(last, op.ran.end);
  const Nanos lost = killed - trace.provenance.origin.value().zero - last.time_since_epoch();
  RecordProperty("lost_ms", static_cast<int>(lost / 1ms));
  EXPECT_LT(lost, 1s);
}

TEST_F(Recording, AWindowIsWrittenWhileTheProgramGoesOn) {
  Program recorder(
      {"record", "-o", trace_path(), "--delay", "2s", "--duration", "500ms", "--", busy(), "6000", "1000"});
  ASSERT_TRUE(recorder.wait_to_say("wrote"));
  EXPECT_EQ(recorder.finish(0s).out, "");
  EXPECT_EQ(recorder.finish().out, "6000 kernels ran\n");
  const Trace trace = open_trace(trace_path());
  EXPECT_NEAR(kernels(trace), 500, 50);
  EXPECT_EQ(trace.counters.at(counter::ops_without_launch), 0);
  EXPECT_GE(std::ranges::count_if(trace.calls, [](const Call& call) { return call.record.has_value(); }),
            450);
  EXPECT_EQ(trace.provenance.partial, std::nullopt);
  EXPECT_EQ(count(trace, [](const Op& op) { return op.ran.start < Time(2s); }), 0);
  EXPECT_EQ(trace.streams[trace.ops[OpId{}].stream].priority, -1);
}

TEST_F(Recording, AProgramOutlivesAFullDisk) {
  ending = run_gpuwait(
      {"record", "-o", trace_path(), "--", "sh", "-c", R"(ulimit -f 400; exec "$0" 2000 1000)", busy()});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_EQ(ending.out, "2000 kernels ran\n");
  EXPECT_GT(open_trace(trace_path()).counters.at(counter::records_unwritten), 0);
}

TEST_F(Recording, AroundAndUnderMpirun) {
  if (!find_program("mpirun")) GTEST_SKIP() << "no mpirun";
  const Trace trace = record(mpirun("5") + Words{busy(), "50", "2000"});
  EXPECT_EQ(trace.processes.size(), 5);
  EXPECT_EQ(trace.devices.size(), 1);
  EXPECT_EQ(kernels(trace), 250);

  ending = unrecorded(mpirun("2") +
                      Words{beside_us("gpuwait"), "record", "-o", folder / "r%r", "--", busy(), "50"});
  ASSERT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(run_gpuwait({"summary", folder / "r0", folder / "r1"}).out, HasSubstr("1 other file"));
}

TEST_F(Recording, PyTorchAsItsOwnProfilerSeesIt) {
  if (!has_module("torch")) GTEST_SKIP() << "no PyTorch";
  const Words server{"python3", example("torch_server.py")};
  const std::string profile = fs::path(trace_path()).replace_extension(".json");
  const Ending profiled = unrecorded(server + Words{"--profile", profile});
  ASSERT_TRUE(profiled.exited(0)) << profiled;
  const Trace trace = record(server);
  EXPECT_EQ(ending.out, profiled.out);
  EXPECT_EQ(kernels(trace), kernels(open_trace(profile)));
  expect_explained(trace);
  RecordProperty("kernels", static_cast<int>(kernels(trace)));
  EXPECT_GE(count(trace, [](const Op& op) { return op.in_graph; }), 3 * 200);
  EXPECT_GE(
      std::ranges::count_if(
          trace.calls, [](const Call& call) { return call.kind == CallKind::stream_wait && call.record; }),
      200);
  EXPECT_EQ(Analysis(trace, {"request"}).outline().ranges.at(0).jobs.size(), 200);

  const Trace light = record(server, {"--light"});
  EXPECT_EQ(ending.out, profiled.out);
  EXPECT_EQ(light.ops.size(), trace.ops.size());
  expect_only_driver_launches(light);
  expect_explained(light);
  EXPECT_EQ(Analysis(light, {"request"}).outline().ranges.at(0).jobs.size(), 200);
}

TEST_F(Recording, PyTorchTwiceOnOneGpu) {
  if (!has_module("torch")) GTEST_SKIP() << "no PyTorch";
  const Trace trace = record({"torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2",
                              example("torch_server.py"), "--requests", "1000"});
  ASSERT_EQ(trace.processes.size(), 2);
  EXPECT_THAT(trace.processes[ProcessId{1}].name, HasSubstr("(rank "));
  EXPECT_EQ(Analysis(trace, {"request"}).outline().ranges.at(0).jobs.size(), 2000);
  EXPECT_EQ(ending.out.substr(0, ending.out.size() / 2), ending.out.substr(ending.out.size() / 2));
}

TEST_F(Recording, SaysSoIfPyTorchProfilesItself) {
  if (!has_module("torch")) GTEST_SKIP() << "no PyTorch";
  ending = run_gpuwait({"record", "-o", trace_path(), "--", "python3", example("torch_server.py"),
                        "--profile", folder / "own.json"});
  EXPECT_TRUE(ending.exited(0)) << ending;
  EXPECT_THAT(ending.err, HasSubstr("CUPTI itself"));
  RecordProperty("kernels_in_its_own", static_cast<int>(kernels(open_trace(folder / "own.json"))));
}

TEST_F(Recording, CuPy) {
  if (!has_module("cupy")) GTEST_SKIP() << "no CuPy";
  const Words program{"python3", example("cupy_stencil.py")};
  const Trace trace = record(program);
  EXPECT_EQ(ending.out, unrecorded(program).out);
  EXPECT_EQ(count(trace, [&](const Op& op) { return trace.names[op.name].starts_with("smooth"); }), 100);
}

TEST_F(Recording, Jax) {
  if (!has_module("jax")) GTEST_SKIP() << "no JAX";
  const Words program{"python3", example("jax_training.py")};
  const Trace trace = record(program);
  EXPECT_GE(kernels(trace), 2 * 200);
  expect_explained(trace);
  EXPECT_EQ(count(trace, [&](const Op& op) { return trace.names[op.name] == "copy"; }), 0)
      << "of an unknown kind";
  EXPECT_EQ(ending.out, unrecorded(program).out);
}

TEST_F(Recording, ACommandIsAVictimOrALoad) {
  const Measured seen = run_text(fmt::format(R"(
duration = "500ms"
task = [{{ name = "real", command = ["{0}", "1000000", "200"], range = "step", settle = "100ms" }},
        {{ name = "load", in_flight = 2, steps = [{{ kernel = "spin", block_time = "10ms" }}] }}]
figures.real = {{ task = "real", metric = "throughput" }}
figures.real_alone = {{ task = "real", metric = "throughput", alone = true }}
figures.load = {{ task = "load", metric = "slowdown" }})",
                                             busy()));
  EXPECT_NEAR(seen.figure("real_alone"), 5000, 500);
  EXPECT_LT(seen.figure("real"), 0.7 * seen.figure("real_alone"));
  // The load lost at least the time in which the other's kernels ran.
  EXPECT_GT(seen.figure("load"), 1 / (1 - (seen.figure("real") * 200e-6)));
  EXPECT_THAT(seen.report, testing::Not(HasSubstr("WARNING")));
}

}  // namespace
}  // namespace gpuwait
