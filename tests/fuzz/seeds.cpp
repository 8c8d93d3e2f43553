#include <SQLiteCpp/Database.h>

#include "collectors/import/open_trace.hpp"
#include "collectors/record/spool_folder.hpp"
#include "scenarios/loader.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/store/file.hpp"

namespace gpuwait::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

fs::path in_tests(const std::string& name) { return fs::path(GPUWAIT_SOURCE) / "tests" / name; }

// Small pages make a small file, which libFuzzer copies and hashes at every step.
std::string database_after(const fs::path& path, const std::string& sql) {
  SQLite::Database(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("PRAGMA synchronous = OFF; " + sql + "; PRAGMA page_size = 512; VACUUM");
  return bytes_of(path);
}

}  // namespace

std::vector<std::string> scenario_seeds() {
  std::vector<std::string> seeds;
  for (const auto& scenarios : {library_scenarios(), survey_scenarios()}) {
    for (const BuiltIn& scenario : scenarios) seeds.emplace_back(scenario.text);
  }
  return seeds;
}

std::vector<std::string> budget_seeds() { return {bytes_of(in_tests("fuzz/seeds/budget.toml"))}; }

std::vector<std::string> spool_seeds() {
  constexpr StreamKey first{1, 7};
  constexpr StreamKey second{1, 13};
  const Shape shape{.grid = {264, 1, 1}, .block = {1024, 1, 1}, .registers = 32, .shared_memory = 0};
  const Activity work{
      .names = {"step", "cudaLaunchKernel_v7000", "request", "cudaEventRecord", "cudaStreamWaitEvent",
                "cudaStreamSynchronize", "cudaMemcpyAsync"},
      .ops =
          {{.correlation = 1, .start = 20us, .end = 900us, .shape = shape, .stream = first},
           {.correlation = 4, .start = 905us, .end = 950us, .shape = shape, .stream = second},
           {.kind = OpKind::copy, .correlation = 5, .start = 1ms, .end = 2ms, .bytes = 9, .pageable = true}},
      .calls = {{1, 9, 10us, 15us, 1},
                {2, 9, 16us, 17us, 3},
                {3, 9, 18us, 19us, 4},
                {4, 9, 20us, 25us, 1},
                {5, 9, 30us, 35us, 6},
                {6, 9, 40us, 2ms, 5}},
      .ranges = {{2, 9, 5us, 3ms}},
      .clock = {{.other = 0ms, .host = Time(1ms)}},
      .links = {{2, first, 1}, {3, second, 1}, {6, second}},
      .overheads = {{CallKind::module_load, 0, 9, 11us, 14us}}};
  const Activity hardware{.names = {"A GPU"},
                          .clock = {{.other = 100ms, .host = Time(101ms)}},
                          .streams = {{second, -3, StreamKind::non_blocking}},
                          .contexts = {{.context = 1, .parent = 1, .default_stream = 7}},
                          .devices = {{.uuid = {'a'}}}};
  const DeviceLimits h100 =
      read_trace(in_tests("recordings/survey/G1.gpuwait")).devices.begin()->limits.value();

  const ScratchFolder folder;
  SpoolControl control;
  SpoolWriter writer(folder.path(), control, {.pid = 5, .program = "app", .host = "node", .boot = "boot"});
  writer.append({.activity = work});
  writer.append({.activity = hardware, .devices = {{.uuid = {'a'}, .limits = h100}}, .last = true});
  return {bytes_of(folder / folder.entries().at(0))};
}

std::vector<std::string> gpuwait_seeds() {
  const ScratchFolder folder;
  put_bytes(folder / "nsight", nsight_seeds().front());
  std::vector<fs::path> sources{folder / "nsight", in_tests("trace/data/version-1.gpuwait")};
  for (const char* cause : {"carveout", "channel", "default_stream", "event_wait", "host_sync", "module_load",
                            "outranked", "time_slice"})
    sources.push_back(in_tests("recordings/causes/" + std::string(cause) + ".gpuwait.gz"));

  std::vector<std::string> seeds{bytes_of(sources[1])};
  for (const fs::path& source : sources) {
    TraceOutput(folder / "seed").write(open_trace(source));
    seeds.push_back(database_after(folder / "seed", ""));
  }
  return seeds;
}

std::vector<std::string> nsight_seeds() {
  const ScratchFolder folder;
  return {database_after(folder / "seed", bytes_of(in_tests("fuzz/seeds/nsight.sql")))};
}

std::vector<std::string> pytorch_seeds() { return {bytes_of(in_tests("fuzz/seeds/pytorch.json"))}; }

}  // namespace gpuwait::test
