#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "probes/unsupported.hpp"
#include "scenarios/run/mps.hpp"
#include "scenarios/run/runner.hpp"
#include "scenarios/run/workers.hpp"
#include "tests/support/scratch_folder.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// Two processes, and a point for each act. fake_worker.cpp says what the acts are.
ScenarioInput scenario_of(const std::string& acts, const std::string& top = "") {
  return {.path = "fake.toml",
          .text = fmt::format(R"(
rounds = 20
{}
[params]
act = [{}]
[[process]]
name = "other"
env = {{ FAKE_NOTE = "a note" }}
[[task]]
name = "steady"
steps = [{{ kernel = "spin", block_time = "5us" }}]
[[task]]
name = "actor"
process = "other"
steps = [{{ kernel = "spin", block_time = "5us", name = "$act" }}]
)",
                              top, acts)};
}

// The deadline is only there to turn a hang into a failure.
bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

// A child that has ended but was not waited for still counts.
bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<std::size_t> measured_points(const Trace& trace) {
  std::vector<std::size_t> points;
  for (const Trial& trial : trace.trials) {
    if (points.empty() || points.back() != index_of(trial.point)) points.push_back(index_of(trial.point));
  }
  return points;
}

using Points = std::vector<std::size_t>;

class Supervision : public testing::Test {
 protected:
  // Orphans come to this process, so every descendant that is left shows as a child.
  void SetUp() override { ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); }
  void TearDown() override {
    EXPECT_FALSE(has_children());
    setenv("PATH", path_.c_str(), 1);
  }

  RunResult run(const ScenarioInput& input) {
    RunResult result = run_scenario(input, load_scenario(input), options);
    EXPECT_NO_THROW(check_invariants(result.trace));
    return result;
  }

  RunResult interrupt_at(const std::string& act) {
    options.meanwhile = [&](const Progress&) {
      if (fs::exists(folder / act)) throw std::runtime_error("interrupted");
    };
    return run(scenario_of(fmt::format(R"("works", "{}", "unreached")", act)));
  }

  // Kills a process that does `life` once it has made the file, and waits for all that it started to end.
  void kill_when(const std::string& file, const std::function<void()>& life) {
    const pid_t pid = check_system(fork(), "forking");
    if (pid == 0) {
      [&]() noexcept { life(); }();
      _exit(0);
    }
    EXPECT_TRUE(eventually([&] { return fs::exists(folder / file); }));
    kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    EXPECT_TRUE(eventually([] { return waitpid(-1, nullptr, WNOHANG) < 0; }));
  }

  ScratchFolder folder;
  RunOptions options{.device = {.uuid = "GPU-fake"},
                     .worker = {.program = FAKE_WORKER, .arguments = {"worker", folder.path()}},
                     .keeper = {.program = FAKE_WORKER, .arguments = {"keeper"}},
                     .meanwhile = [](const Progress&) {}};

 private:
  std::string path_ = std::getenv("PATH");
};

TEST_F(Supervision, MeasuresEveryPointAndEachTaskAlone) {
  std::set<std::string> doing;
  options.meanwhile = [&](const Progress& progress) { doing.insert(progress.doing); };
  const auto [trace, failure] = run(scenario_of(R"("works", "works_again")"));
  ASSERT_EQ(trace.provenance.partial, std::nullopt);
  EXPECT_FALSE(failure);
  EXPECT_EQ(measured_points(trace), (Points{0, 1}));
  EXPECT_EQ(doing, (std::set<std::string>{"starting", "measuring", "steady alone", "actor alone"}));
  EXPECT_EQ(trace.provenance.versions.at("cupti"), "1.2.3");
  EXPECT_EQ(trace.provenance.notes, std::vector<std::string>{"a note"});

  // The steady task is the same at both points, so it runs alone once.
  EXPECT_EQ(std::ranges::count(trace.trials, true, &Trial::alone), 3);
  for (const Task& task : trace.tasks) {
    const bool alone = trace.trials[task.trial].alone;
    EXPECT_EQ(std::ranges::count(trace.jobs, trace.tasks.id_of(task), &Job::task), alone ? 2 : 20);
    EXPECT_EQ(task.alone.has_value(), !alone);
  }
  for (const Op& op : trace.ops) EXPECT_EQ(op.ran.start, op.launch.value().start);
  std::set<std::int64_t> pids;
  for (const Process& process : trace.processes) pids.insert(process.pid.value());
  EXPECT_EQ(pids.size(), 2U) << "the second point should reuse the first one's workers";
}

TEST_F(Supervision, KeepsTheFinishedPointsWhenAWorkerFails) {
  for (const auto& [act, reason] : {std::pair{"dies", "was killed by signal 9"},
                                    {"dies_alone", "the worker for process \"other\""},
                                    {"exits", "ended with status 3"},
                                    {"breaks", "the GPU fell off the bus"}}) {
    SCOPED_TRACE(act);
    const auto [trace, failure] = run(scenario_of(fmt::format(R"("works", "{}", "unreached")", act)));
    EXPECT_FALSE(has_children());
    EXPECT_EQ(measured_points(trace), Points{0});
    EXPECT_EQ(trace.points.size(), 3U);
    ASSERT_TRUE(failure);
    EXPECT_THROW(std::rethrow_exception(failure), RunError);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, reason, trace.provenance.partial.value());
  }
}

TEST_F(Supervision, PassesOnAWorkersComplaintAboutTheInput) {
  const auto [trace, failure] = run(scenario_of(R"("refuses")"));
  ASSERT_TRUE(failure);
  EXPECT_THROW(std::rethrow_exception(failure), InputError);
  EXPECT_EQ(trace.provenance.partial, "the block is too large");
}

TEST_F(Supervision, SkipsAnUnsupportedPointAndGoesOn) {
  const auto [trace, failure] = run(scenario_of(R"("works", "lacks", "works_again")"));
  EXPECT_EQ(trace.provenance.partial, std::nullopt);
  EXPECT_EQ(trace.points[PointId{1}].skipped, "this GPU lacks it");
  EXPECT_EQ(measured_points(trace), (Points{0, 2}));
}

TEST_F(Supervision, StopsWhenInterruptedWhetherOrNotTheWorkerListens) {
  for (const char* act : {"lingers", "deaf", "freezes"}) {
    SCOPED_TRACE(act);
    const auto [trace, failure] = interrupt_at(act);
    EXPECT_FALSE(has_children());
    EXPECT_TRUE(failure);
    EXPECT_EQ(trace.provenance.partial, "interrupted");
    EXPECT_EQ(measured_points(trace), Points{0});
  }
}

TEST_F(Supervision, LeavesNoWorkerWhenTheRunnerIsKilled) {
  for (const char* act : {"lingers", "deaf"})
    kill_when(act, [&] { run(scenario_of(fmt::format("\"{}\"", act))); });
}

TEST_F(Supervision, SaysWhyAWorkerCannotBeStarted) {
  options.worker.program = folder / "missing";
  const std::string reason = run(scenario_of(R"("works")")).trace.provenance.partial.value();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "No such file or directory while starting", reason);
}

TEST_F(Supervision, GivesUpOnASilentWorker) {
  Workers workers({.program = find_program("sleep").value(), .arguments = {"600"}}, [] {});
  workers.start({});
  try {
    workers.answers<Done>(workers.all(), 100ms);
    FAIL() << "nothing was thrown";
  } catch (const RunError& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "has not answered", error.what());
  }
}

TEST_F(Supervision, PutsAWorkerOutOfReachOfCtrlC) {
  const ChildProcess child({.program = find_program("sleep").value(), .arguments = {"600"}});
  EXPECT_EQ(getpgid(child.pid()), child.pid());
}

class Mps : public Supervision {
 protected:
  // The mock daemon starts a server, which it leaves behind, and then does `serving`.
  void install_mock(const std::string& serving = R"(until [ -e "$pipe/quit" ]; do sleep 0.02; done)",
                    const std::string& starting = "") {
    const fs::path script = folder / "nvidia-cuda-mps-control";
    put_bytes(script, fmt::format(R"(#!/bin/sh
pipe=$CUDA_MPS_PIPE_DIRECTORY
if [ "$1" != -f ]; then
  read -r order && : > "$pipe/$order"
  exit
fi
printf %s "$pipe" > "${{0%/*}}/pipe"
printf %s "$CUDA_MPS_LOG_DIRECTORY" > "${{0%/*}}/log"
printf %s "$CUDA_VISIBLE_DEVICES" > "${{0%/*}}/devices"
{}
sleep 600 &
: > "$pipe/control"
{}
: > "${{0%/*}}/obeyed"
)",
                                  starting, serving));
    fs::permissions(script, fs::perms::owner_all);
    setenv("PATH", fmt::format("{}:{}", folder.path().string(), std::getenv("PATH")).c_str(), 1);
  }

  [[nodiscard]] fs::path pipe() const { return bytes_of(folder / "pipe"); }
  [[nodiscard]] bool cleared_up() const { return !pipe().empty() && !fs::exists(pipe().parent_path()); }

  std::string refusal() {
    try {
      const MpsDaemon daemon(options.keeper, "GPU-fake");
    } catch (const Unsupported& reason) {
      return reason.what();
    }
    return "it started";
  }
};

TEST_F(Mps, StartsInPrivateFoldersAndIsAskedToQuit) {
  install_mock();
  {
    const MpsDaemon daemon(options.keeper, "GPU-fake");
    const std::map<std::string, std::string> expected{{"CUDA_MPS_PIPE_DIRECTORY", pipe()},
                                                      {"CUDA_VISIBLE_DEVICES", "GPU-fake"}};
    EXPECT_EQ(daemon.client_environment(), expected);
    EXPECT_EQ(bytes_of(folder / "devices"), "GPU-fake");
    EXPECT_TRUE(fs::exists(pipe() / "control"));
    EXPECT_EQ(fs::path(bytes_of(folder / "log")).parent_path(), pipe().parent_path());
    EXPECT_EQ(fs::status(pipe().parent_path()).permissions(), fs::perms::owner_all);
  }
  EXPECT_TRUE(fs::exists(folder / "obeyed"));
  EXPECT_TRUE(cleared_up());
}

TEST_F(Mps, IsKilledIfItWillNotQuit) {
  install_mock("trap '' TERM; sleep 600");
  EXPECT_EQ(refusal(), "it started");
  EXPECT_TRUE(cleared_up());
}

TEST_F(Mps, IsStoppedWhenItsOwnerIsKilled) {
  install_mock();
  kill_when("started", [&] {
    const MpsDaemon daemon(options.keeper, "GPU-fake");
    put_bytes(folder / "started", "");
    std::this_thread::sleep_for(600s);
  });
  EXPECT_TRUE(cleared_up());
}

TEST_F(Mps, IsUnsupportedWithItsOwnLastWordsIfItDoesNotStart) {
  install_mock("", "echo 'Starting'; echo 'No device' >&2; exit 1");
  EXPECT_EQ(refusal(), "the MPS daemon did not start: No device");
  EXPECT_TRUE(cleared_up());
}

TEST_F(Mps, IsUnsupportedIfTheProgramIsMissing) {
  fs::create_directory(folder / "nvidia-cuda-mps-control");
  setenv("PATH", folder.path().c_str(), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "is not on PATH", refusal());
}

TEST_F(Mps, ServesOnlyThePointsThatAskForIt) {
  install_mock();
  const auto [trace, failure] = run(scenario_of(R"("true", "false")", R"(mps = "$act")"));
  ASSERT_EQ(measured_points(trace), (Points{0, 1})) << trace.provenance.partial.value_or("");
  for (const Task& task : trace.tasks)
    EXPECT_EQ(trace.processes[task.process].mps, trace.trials[task.trial].point == PointId{0});
  EXPECT_EQ(std::ranges::count(trace.provenance.notes, pipe().string()), 1);
  EXPECT_TRUE(cleared_up());
}

}  // namespace
}  // namespace gpuwait::test
