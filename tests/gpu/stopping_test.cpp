#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

#include "scenarios/run/mps.hpp"
#include "tests/gpu/gpu_test.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Living {
  std::string name;
  pid_t parent = 0;
};

std::map<pid_t, Living> living() {
  std::map<pid_t, Living> all;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ifstream file(entry.path() / "stat");
    pid_t pid = 0;
    Living process;
    char state = 0;
    if (file >> pid >> process.name >> state >> process.parent && state != 'Z') all[pid] = process;
  }
  return all;
}

std::map<pid_t, Living> descendants_of(pid_t ancestor) {
  std::map<pid_t, Living> found;
  for (const auto& [pid, process] : living()) {
    if (process.parent != ancestor) continue;
    found[pid] = process;
    found.merge(descendants_of(pid));
  }
  return found;
}

// Leaves in the map those that still live.
void wait_for_the_end_of(std::map<pid_t, Living>& processes, Nanos patience = 15s) {
  for (const auto deadline = Clock::now() + patience;; std::this_thread::sleep_for(10ms)) {
    const auto alive = living();
    std::erase_if(processes, [&](const auto& each) { return !alive.contains(each.first); });
    if (processes.empty() || Clock::now() >= deadline) return;
  }
}

// The second point is in the middle of kernels that would fill the GPU for 20 s.
constexpr const char* scenario = R"(
rounds = 1
warmup = "0s"
mps = "$mps"
params = { mps = [false], work = ["1ms", "20s"] }
process = [{ name = "main", copies = 2 }]
task = [{ name = "t", steps = [{ kernel = "spin", blocks = "1 wave", block_time = "$work" }] }])";

enum class Blow : std::uint8_t { ctrl_c, worker_killed, runner_killed };

class Stopping : public GpuTest, public testing::WithParamInterface<std::tuple<Blow, bool>> {};

TEST_P(Stopping, LeavesNothingBehind) {
  const auto [blow, mps] = GetParam();
  if (mps && !find_mps_control()) GTEST_SKIP() << "MPS is not installed";
  Program running({"run", scenario_file(scenario), "--set", fmt::format("mps={}", mps), "-o", folder / "t"});
  ASSERT_TRUE(running.wait_to_say("point 2")) << running.finish();
  std::this_thread::sleep_for(500ms);
  std::map<pid_t, Living> started = descendants_of(running.pid());
  // Two workers; with MPS also the keeper, the daemon and its server.
  ASSERT_EQ(started.size(), mps ? 5 : 2);
  const auto worker =
      std::ranges::find(started, "(gpuwait-worker)", [](const auto& each) { return each.second.name; });
  ASSERT_NE(worker, started.end());

  const auto struck = Clock::now();
  kill(blow == Blow::worker_killed ? worker->first : running.pid(), blow == Blow::ctrl_c ? SIGINT : SIGKILL);
  const Ending ending = running.finish(15s);
  wait_for_the_end_of(started, blow == Blow::runner_killed ? 15s : 0s);
  const auto took = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - struck);
  RecordProperty("stopped_in_ms", static_cast<int>(took.count()));
  EXPECT_TRUE(started.empty()) << started.begin()->second.name;
  EXPECT_LT(took, 2s);
  if (blow == Blow::runner_killed) {
    EXPECT_THAT(folder.entries(), testing::ElementsAre("test.toml"));
    return;
  }
  EXPECT_TRUE(ending.exited(blow == Blow::ctrl_c ? 130 : 4)) << ending;
  EXPECT_THAT(ending.out, testing::HasSubstr("PARTIAL"));
  const Trace trace = read_trace(folder / "t");
  EXPECT_EQ(trace.trials.size(), 2);
  for (const Trial& trial : trace.trials) EXPECT_EQ(trial.point, PointId{0});
}

class Killing : public GpuTest {};

// Start-up, measuring and writing are all hit.
TEST_F(Killing, AtRandomMomentsHarmsNoEarlierFile) {
  const std::string path = folder / "t";
  const std::vector<std::string> words{"run", scenario_file(scenario), "--set", "work=1ms,100ms", "-o", path};
  const auto start = Clock::now();
  ASSERT_TRUE(run_gpuwait(words).exited(0));
  const Nanos whole = Clock::now() - start;
  const std::size_t trials = read_trace(path).trials.size();
  std::mt19937 random(1);
  for (int blow = 0; blow < 10; ++blow) {
    put_bytes(path, "earlier");
    Program running(words);
    if (running.finish(whole * (random() % 100) / 100).exited(0)) continue;
    std::map<pid_t, Living> started = descendants_of(running.pid());
    kill(blow % 2 == 0 || started.empty() ? running.pid() : started.begin()->first, SIGKILL);
    const Ending ending = running.finish(15s);
    EXPECT_TRUE(ending.exited(4) || ending.exited(0) || ending.fate.find("signal 9") != std::string::npos)
        << ending;
    wait_for_the_end_of(started);
    EXPECT_TRUE(started.empty()) << started.begin()->second.name;
    if (bytes_of(path) == "earlier") continue;
    const Trace trace = read_trace(path);
    EXPECT_TRUE(trace.provenance.partial || trace.trials.size() == trials) << ending;
  }
}

std::string case_name(const testing::TestParamInfo<Stopping::ParamType>& each) {
  const std::array blows{"CtrlC", "WorkerKilled", "RunnerKilled"};
  return fmt::format("{}{}", blows.at(static_cast<std::size_t>(std::get<Blow>(each.param))),
                     std::get<bool>(each.param) ? "UnderMps" : "");
}

INSTANTIATE_TEST_SUITE_P(Any, Stopping,
                         testing::Combine(testing::Values(Blow::ctrl_c, Blow::worker_killed,
                                                          Blow::runner_killed),
                                          testing::Bool()),
                         case_name);

}  // namespace
}  // namespace gpuwait
