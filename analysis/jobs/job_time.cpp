#include <algorithm>
#include <map>
#include <set>

#include "analysis/frameworks.hpp"
#include "analysis/host/host_spans.hpp"
#include "analysis/jobs/job_set.hpp"
#include "analysis/jobs/other_loops.hpp"
#include "analysis/process_index.hpp"
#include "analysis/ranks/collectives.hpp"
#include "analysis/stats/statistics.hpp"
#include "trace/mid_run.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// A program that has done so many ordinary jobs is running.
constexpr std::size_t jobs_of_a_running_process = 10;

bool is_far_longer(Nanos time, Nanos other) { return time >= 2 * other && time >= other + 1ms; }

// Leading jobs are start-up if the first and the last of them take far longer than any that comes after, and
// the program has not been running in between.
void mark_start_up(const std::vector<TimedJob*>& jobs) {
  const std::size_t most = std::min(std::max<std::size_t>(jobs.size() / 10, 3), jobs.size() / 2);
  std::vector<Nanos> times(jobs.size());
  std::ranges::transform(jobs, times.begin(), &TimedJob::job_time);
  const Nanos usual = quantile_of(times, 500);
  std::size_t leading = 0;
  for (std::size_t ordinary = 0; leading < most && ordinary < jobs_of_a_running_process; ++leading)
    ordinary = is_far_longer(jobs[leading]->job_time(), usual) ? 0 : ordinary + 1;

  Nanos longest_after{};
  for (std::size_t count = jobs.size() - 1; count > 0; --count) {
    longest_after = std::max(longest_after, jobs[count]->job_time());
    const Nanos least = std::min(jobs.front()->job_time(), jobs[count - 1]->job_time());
    if (count > leading || !is_far_longer(least, longest_after)) continue;
    for (std::size_t i = 0; i < count; ++i) jobs[i]->is_start_up = true;
    return;
  }
}

// A thread that joins a running server, as in a pool that grows, keeps its first request waiting in earnest.
void unmark_late_starters(std::vector<TimedJob>& jobs) {
  if (std::ranges::none_of(jobs, &TimedJob::is_start_up)) return;
  std::map<ProcessId, std::vector<Time>> ends;
  for (const TimedJob& job : jobs) {
    if (job.counts()) ends[job.thread.process].push_back(job.time.end);
  }
  for (auto& [process, times] : ends) std::ranges::sort(times);
  for (TimedJob& job : jobs) {
    if (!job.is_start_up) continue;
    const std::vector<Time>& times = ends[job.thread.process];
    job.is_start_up =
        times.size() < jobs_of_a_running_process || job.release < times[jobs_of_a_running_process - 1];
  }
}

void time_job(TimedJob& job, TimedJob* previous, const Analysis& analysis, OtherLoops& other_loops) {
  job.time = {job.release, std::max(job.release, job.close)};
  for (const Op* op : job.ops) job.time.end = std::max(job.time.end, op->ran.end);
  if (previous == nullptr) return;
  const Time before = previous->time.end;
  job.time = {std::max(job.time.start, before), std::max(job.time.end, before)};
  job.input_from = other_loops.end_in(job.thread, {previous->close, job.release});
  const Time from = std::max(before, job.input_from);
  for (const Mark& mark : analysis.host_spans().marks_in(job.thread, {from, job.time.start})) {
    if (mark.reason == Reason::input)
      job.input.push_back({std::max(mark.when.start, from), std::min(mark.when.end, job.time.start)});
  }
  const Trace& trace = analysis.trace();
  const bool scheduled =
      trace.jobs.has(job.id) && trace.tasks[trace.jobs[job.id].task].release != Release::back_to_back;
  const Nanos pause = job.time.end - before - job.job_time();
  if (job.release <= before || (!scheduled && pause <= job.job_time() / 20)) job.follows = before;
  previous->is_followed = job.follows && !scheduled;
}

// When the job's own kernels executed. A kernel that is off the GPU during another context's turn does not.
Nanos own_compute_of(const TimedJob& job, const Analysis& analysis) {
  std::vector<Interval> executing;
  for (const Op* op : job.ops) {
    if (runs_on_sms(*op) && !is_collective(analysis.trace().names[op->name]))
      analysis.index().append_without_gaps(*op, op->ran, executing);
  }
  return TimeSet(std::move(executing)).length_in(job.time);
}

}  // namespace

Nanos TimedJob::job_time() const {
  Nanos sum = time.length();
  for (const Interval& wait : input) sum += wait.length();
  return sum;
}

void time_jobs(JobSet& set, const Analysis& analysis) {
  const Trace& trace = analysis.trace();
  OtherLoops other_loops(analysis);
  // Without CUPTI a task's thread is unknown, but each task has its own.
  std::map<std::pair<ThreadKey, std::optional<TaskId>>, std::vector<TimedJob*>> by_thread;
  for (TimedJob& job : set.jobs) {
    if (!job.whole) continue;
    std::vector<TimedJob*>& jobs =
        by_thread[{job.thread, set.trial ? std::optional(trace.jobs[job.id].task) : std::nullopt}];
    time_job(job, jobs.empty() ? nullptr : jobs.back(), analysis, other_loops);
    jobs.push_back(&job);
  }
  const bool has_start_up = !set.trial && !trace.provenance.evidence.contains(begins_in_mid_run);
  if (has_start_up) {
    for (const auto& [thread, jobs] : by_thread) mark_start_up(jobs);
    unmark_late_starters(set.jobs);
  }
  std::optional<Time> first;
  for (const auto& [thread, jobs] : by_thread) {
    const TimedJob* previous = nullptr;
    for (const TimedJob* job : jobs) {
      if (!job->counts()) continue;
      if (previous != nullptr) set.between += job->time.end - previous->time.end - job->job_time();
      first = std::min(first.value_or(Time::max()), job->time.start);
      previous = job;
    }
  }
  if (first && has_start_up) set.start_up = std::max(first->time_since_epoch(), Nanos{});
}

const GpuActivities* gpu_of(const TimedJob& job, const Analysis& analysis) {
  std::map<const DeviceWork*, Nanos> used;
  for (const Op* op : job.ops) used[analysis.index().work_of(*op)] += op->ran.length();
  if (const Op* any = analysis.processes().first_op_of(job.thread.process); used.empty() && any != nullptr)
    used[analysis.index().work_of(*any)];
  used.erase(nullptr);
  if (used.empty()) return nullptr;
  return &analysis.activities_of(
      *std::ranges::max_element(used, {}, [](const auto& each) { return each.second; })->first);
}

GpuTime gpu_time_of(const TimedJob& job, const Analysis& analysis) {
  const GpuActivities* gpu = gpu_of(job, analysis);
  if (gpu == nullptr) return {.idle = job.job_time()};
  GpuTime time = gpu->during(job.time);
  for (const Interval& wait : job.input) time += gpu->during(wait);
  return time;
}

std::int64_t ranks_in(const JobSet& set, const Analysis& analysis) {
  if (!analysis.collectives().has_several_ranks()) return 1;
  std::set<ProcessId> processes;
  for (const TimedJob& job : set.jobs) {
    if (job.counts()) processes.insert(job.thread.process);
  }
  return std::max<std::int64_t>(std::ssize(processes), 1);
}

JobTotals totals_of(const JobSet& set, const Analysis& analysis) {
  JobTotals totals;
  for (const TimedJob& job : set.jobs) {
    if (!job.counts()) continue;
    const GpuTime gpu = gpu_time_of(job, analysis);
    ++totals.jobs;
    totals.job_time += job.job_time();
    totals.gpu += gpu;
    totals.own_compute += std::min(gpu.compute, own_compute_of(job, analysis));
  }
  return totals;
}

}  // namespace gpuwait
