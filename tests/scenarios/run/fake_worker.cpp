// usage: fake_worker keeper | fake_worker worker FOLDER
//
// A worker with no GPU. The name of a task's first step says how it misbehaves, and when it has begun to, it
// makes a file of that name in FOLDER.

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <thread>

#include "probes/unsupported.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/mps.hpp"
#include "scenarios/worker/pacer.hpp"
#include "scenarios/worker/serve.hpp"

namespace gpuwait::test {
namespace {

using namespace std::chrono_literals;

constexpr Nanos timer_lead{1'800'000'000'000'000'000};

// Each job is one kernel that starts with its launch call.
class FakeTask : public JobDriver {
 public:
  FakeTask(std::uint32_t task, HostClock clock)
      : log{.task = task, .thread = task, .priorities = {0}, .steps = {{.probe = 0}}}, clock_(clock) {}

  void launch(std::size_t /*job*/) override {
    const Time now = clock_.now();
    const auto start = static_cast<u64>((now.time_since_epoch() + timer_lead).count());
    log.calls.push_back({now, now + 1us});
    log.probes.push_back({.start_complement = ~start, .last_seen = start + 5000, .last_placed = start});
  }
  bool has_ended(std::size_t /*job*/) override { return true; }
  void wait_for(std::size_t /*job*/) override { std::this_thread::sleep_for(5us); }
  void retire(std::size_t /*job*/, const JobLog& /*log*/) override {}

  TaskLog log;

 private:
  HostClock clock_;
};

class FakeBackend : public Backend {
 public:
  explicit FakeBackend(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Greeting start(const Hello& hello) override {
    clock_ = HostClock(hello.clock_origin);
    return {.cupti_version = "1.2.3"};
  }

  TimerReading read_clock() override {
    const Time now = clock_.now();
    return {.reading = {now.time_since_epoch() + timer_lead, now, 100ns}, .tick = 32ns};
  }

  void prepare(const Mix& mix, const Prepare& order, std::uint64_t seed, TaskBarrier& barrier) override {
    mix_ = &mix;
    barrier_ = &barrier;
    seed_ = seed;
    timing_ = passes_of(mix).at(order.pass);
    tasks_.clear();
    for (std::uint32_t task = 0; task < mix.tasks.size(); ++task) {
      if (mix.tasks[task].process == mix.processes.at(order.process).name) tasks_.emplace_back(task, clock_);
    }
    act_ = mix.tasks[tasks_.front().log.task].steps.front().name;
    if (act_ == "lacks") throw Unsupported("this GPU lacks it");
    if (act_ == "refuses") throw InputError("the block is too large");
    if (act_ == "dies_alone" && order.alone) act_ = "dies";
  }

  void run(const std::function<bool()>& go_on) override {
    if (act_ == "dies") std::ignore = std::raise(SIGKILL);
    if (act_ == "exits") _exit(3);
    if (act_ == "breaks") throw RunError("the GPU fell off the bus");
    if (act_ == "lingers" || act_ == "deaf" || act_ == "freezes") outstay(go_on);

    std::vector<std::future<void>> threads;
    threads.reserve(tasks_.size());
    for (FakeTask& task : tasks_) threads.push_back(std::async(std::launch::async, [&] { pace(task); }));
    for (std::future<void>& thread : threads) {
      while (thread.wait_for(10ms) != std::future_status::ready) stop_ = !go_on();
      thread.get();
    }
  }

  ProcessLog collect() override {
    ProcessLog log{.pid = getpid()};
    for (const FakeTask& task : tasks_) log.tasks.push_back(task.log);
    if (const char* note = std::getenv("FAKE_NOTE")) log.notes.emplace_back(note);
    if (const char* pipe = std::getenv("CUDA_MPS_PIPE_DIRECTORY"); pipe && mix_->processes.front().setup.mps)
      log.notes.emplace_back(pipe);
    return log;
  }

 private:
  void pace(FakeTask& task) {
    const TaskSpec& spec = mix_->tasks[task.log.task];
    const Pacer::Setting setting{spec, timing_, 1h, most_jobs(spec, timing_, 10s), clock_, *barrier_, stop_};
    task.log.paced = Pacer(setting, Schedule(spec, seed_, 0, 0), task).run();
  }

  [[noreturn]] void outstay(const std::function<bool()>& go_on) const {
    std::ofstream(folder_ / act_).close();
    // A stopped process cannot end itself, as one that is stuck in the driver cannot.
    if (act_ == "freezes") std::ignore = std::raise(SIGSTOP);
    while (act_ == "deaf" || go_on()) std::this_thread::sleep_for(5ms);
    throw RunError("the run was stopped");
  }

  std::filesystem::path folder_;
  HostClock clock_{0ns};
  const Mix* mix_ = nullptr;
  TaskBarrier* barrier_ = nullptr;
  std::uint64_t seed_ = 0;
  Timing timing_;
  std::string act_;
  std::vector<FakeTask> tasks_;
  std::atomic<bool> stop_ = false;
};

}  // namespace
}  // namespace gpuwait::test

int main(int count, char** arguments) {
  if (count == 2) {
    gpuwait::keep_mps_daemon();
    return 0;
  }
  if (count != 3) return 2;
  gpuwait::test::FakeBackend backend(arguments[2]);
  gpuwait::serve(backend);
}
