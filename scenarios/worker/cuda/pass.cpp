#include "scenarios/worker/cuda/pass.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <thread>

#include "probes/runtime.hpp"
#include "scenarios/plan/plan.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t worst_jobs_kept = 3;

void pin_to_cpus(const TaskSpec& task, int shared_cpu) {
  const std::vector<int> cpus = task.shares_cpu ? std::vector{shared_cpu} : task.cpus;
  if (cpus.empty()) return;
  cpu_set_t wanted{};
  cpu_set_t granted{};
  for (const int cpu : cpus) CPU_SET(cpu, &wanted);
  // Setting the affinity silently ignores CPUs that do not exist.
  if (sched_setaffinity(0, sizeof wanted, &wanted) != 0 ||
      sched_getaffinity(0, sizeof granted, &granted) != 0 || !CPU_EQUAL(&wanted, &granted)) {
    throw Unsupported(fmt::format("{} asks for the CPUs {}, and gpuwait may not use all of those here",
                                  task.name, fmt::join(cpus, ", ")));
  }
}

// Whether each task thread can spin on a core of its own, with some left for the runner and CUPTI. Never for
// a process whose `wait` yields or blocks.
bool has_core_to_itself(const Mix& mix, const TaskSpec& task) {
  cpu_set_t allowed{};
  if (mix.process_of(task).setup.wait != WaitMode::spin ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return false;
  }
  return mix.thread_count() + 2 <= CPU_COUNT(&allowed);
}

}  // namespace

Pass::Pass(const Gpu& gpu, const Mix& mix, const Prepare& order, TaskBarrier& barrier)
    : order_(order),
      barrier_(barrier),
      timing_(passes_of(mix).at(order.pass)),
      timeout_(timeout_of(mix)),
      shared_cpu_(sched_getcpu()),
      resources_(gpu, mix, mix.processes.at(order.process)) {}

Pass::~Pass() {
  for (Thread& thread : threads_) {
    try {
      thread.task->context().make_current();
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the next pass will meet and report the fault
    }
    thread.task.reset();
  }
}

int Pass::thread_count() const {
  int count = 0;
  for (const TaskSpec& task : resources_.mix().tasks)
    count += task.process == resources_.process().name ? task.copies : 0;
  return count;
}

void Pass::set_up(std::uint64_t seed) {
  const Mix& mix = resources_.mix();
  for (std::size_t index = 0; index < mix.tasks.size(); ++index) {
    const TaskSpec& task = mix.tasks[index];
    for (int copy = 0; task.process == resources_.process().name && copy < task.copies; ++copy) {
      const CudaTask::Setting setting{.task = index,
                                      .copy = copy,
                                      .pass = timing_,
                                      .cool_down = cool_down_of(mix),
                                      .timeout = timeout_,
                                      .threads = thread_count()};
      const Schedule schedule(task, seed, (order_.copy * task.copies) + copy,
                              static_cast<std::uint32_t>(order_.pass));
      Thread& thread = threads_.emplace_back();
      std::future<void> ready = thread.ready.get_future();
      thread.done =
          std::async(std::launch::async, &Pass::run_thread, this, std::ref(thread), setting, schedule);
      ready.get();
    }
  }
}

void Pass::run_thread(Thread& thread, const CudaTask::Setting& setting, const Schedule& schedule) {
  const TaskSpec& task = resources_.mix().tasks[setting.task];
  std::optional<Pacer> pacer;
  try {
    pin_to_cpus(task, shared_cpu_);
    thread.task = std::make_unique<CudaTask>(setting, resources_, stop_);
    pacer.emplace(Pacer::Setting{.task = task,
                                 .pass = timing_,
                                 .cool_down = setting.cool_down,
                                 .capacity = thread.task->capacity(),
                                 .clock = resources_.gpu().clock,
                                 .barrier = barrier_,
                                 .stop = stop_,
                                 .keep_core = has_core_to_itself(resources_.mix(), task)},
                  schedule, *thread.task);
  } catch (const std::exception&) {
    thread.ready.set_exception(std::current_exception());
    return;
  }
  thread.ready.set_value();
  go_.wait(false);
  try {
    thread.task->finish(pacer->run());
  } catch (const RunError& error) {
    const std::string doing = thread.task->doing();
    thread.task->finish({});
    throw RunError(fmt::format("{} failed: {}", doing, error.what()));
  }
}

// Throws what a thread threw.
bool Pass::all_done(Nanos patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  bool all = true;
  for (Thread& thread : threads_) {
    if (thread.done.valid() && thread.done.wait_until(deadline) == std::future_status::ready)
      thread.done.get();
    all = all && !thread.done.valid();
  }
  return all;
}

void Pass::run(const std::function<bool()>& go_on) {
  resources_.open_queue(timing_.warmup + timing_.duration + (timing_.rounds > 0 ? limit::time : timeout_));
  go_ = true;
  go_.notify_all();
  try {
    while (!all_done(50ms)) {
      if (!go_on()) throw RunError("the run was stopped");
      std::vector<std::string> stuck;
      for (const Thread& thread : threads_) {
        if (thread.task->is_stuck()) stuck.push_back(thread.task->doing());
      }
      if (stuck.empty()) continue;
      throw RunError(fmt::format(
          "the watchdog ended the run; if nothing is wrong, raise `timeout`. Stuck for over {}:\n  {}",
          format_time(timeout_), fmt::join(stuck, "\n  ")));
    }
  } catch (const std::exception&) {
    stop();
    throw;
  }
  resources_.close_queue();
}

// Leaves the GPU idle if that can be done soon.
void Pass::stop() {
  stop_ = true;
  resources_.close_queue();
  // On a thread that nobody waits for, since a stuck task may hold one of the driver's locks.
  std::thread([this] {
    try {
      for (const Thread& thread : threads_) thread.task->stop_kernels();
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the context is dead, and its kernels with it
    }
  }).detach();
  const auto deadline = std::chrono::steady_clock::now() + 400ms;
  for (const Thread& thread : threads_) {
    if (thread.done.valid()) thread.done.wait_until(deadline);
  }
}

ProcessLog Pass::collect() {
  std::vector<std::vector<std::size_t>> to_keep;
  std::vector<Interval> worst_times;
  for (Thread& thread : threads_) {
    thread.task->context().make_current();
    thread.task->download_probes();
    to_keep.push_back(jobs_to_keep(thread.task->log(), worst_jobs_kept));
    if (to_keep.back().empty()) continue;
    const JobLog& worst = thread.task->log().paced.jobs[to_keep.back().front()];
    worst_times.push_back({worst.release, worst.seen});
  }
  ProcessLog log{.pid = getpid(), .notes = resources_.notes()};
  for (auto jobs = to_keep.begin(); Thread & thread : threads_) {
    // A task keeps the blocks of its own two worst jobs first, then of those that ran during others' worst.
    for (const Interval& time : std::span(worst_times).first(std::min<std::size_t>(worst_times.size(), 4))) {
      const std::optional<std::size_t> beside = job_during(thread.task->log(), time);
      if (beside && !jobs->empty()) jobs->insert(jobs->begin() + 2, *beside);
    }
    thread.task->context().make_current();
    for (const std::size_t job : *jobs++) thread.task->download_blocks(job);
    log.tasks.push_back(std::move(thread.task->log()));
  }
  return log;
}

}  // namespace gpuwait
