#include "analysis/jobs/job_set.hpp"

#include <algorithm>
#include <map>

#include "analysis/frameworks.hpp"
#include "analysis/host/host_spans.hpp"
#include "analysis/jobs/detect.hpp"
#include "analysis/process_index.hpp"
#include "trace/mid_run.hpp"

namespace gpuwait {

namespace {

// When a range of the process says that it is compiling.
TimeSet compiling_in(const Trace& trace, ProcessId process) {
  std::vector<bool> compiles;
  for (const std::string& name : trace.names) compiles.push_back(reason_of_span(name) == Reason::compile);
  std::vector<Interval> open;
  for (const Range& range : trace.ranges) {
    if (range.process == process && compiles[index_of(range.name)]) open.push_back(range.open);
  }
  return TimeSet(std::move(open));
}

}  // namespace

JobSets::JobSets(const Analysis& analysis) : next_id_(analysis.trace().jobs.size()) {
  const Trace& trace = analysis.trace();
  add_tasks(analysis);
  for (const std::string& name : analysis.ranges()) {
    const auto is_same = [&](const JobSet& set) { return !set.trial && set.name == name; };
    if (std::ranges::none_of(sets_, is_same)) add_ranges({.name = name}, analysis.jobs_of(name));
  }
  if (analysis.detects_jobs()) {
    const std::optional<std::string> watched = watched_range_of(trace);
    RangeFamily family = watched ? RangeFamily{*watched, ranges_named(trace, *watched)} : RangeFamily{};
    const bool is_watched = !family.ranges.empty();
    if (!is_watched) family = detect_job_ranges(analysis);
    if (!family.ranges.empty())
      detected_ = jobs_of_ranges(trace, std::move(family.ranges), analysis.thread_groups());
    if (std::ranges::count(detected_.jobs, false, &RangeJob::whole) * 2 > std::ssize(detected_.jobs))
      overlapping_family_ = family.name;
    // A profiler's window often ends in a step that it has only just begun.
    if (!is_watched)
      std::erase_if(detected_.jobs, [](const RangeJob& job) { return job.whole && job.ops.empty(); });
    // A range with many of its thread's kernels between its openings is only a phase of the loop, if there is
    // one.
    std::int64_t inside = 0;
    for (const RangeJob& job : detected_.jobs) inside += job.whole ? std::ssize(job.ops) : 0;
    const bool is_phase =
        !is_watched && family.name != profiler_step && detected_.kernels_between * 4 > inside;
    if ((inside > 0 && !is_phase) || !add_unmarked(analysis, inside > 0))
      add_ranges({.name = family.name, .detected = true}, detected_);
  }
  std::erase_if(sets_, [](const JobSet& set) { return set.jobs.empty(); });
  for (JobSet& set : sets_) time_jobs(set, analysis);
}

TimedJob& JobSets::add_job(JobSet& set, TimedJob job) {
  job.id = static_cast<JobId>(next_id_++);
  return set.jobs.emplace_back(std::move(job));
}

void JobSets::add_tasks(const Analysis& analysis) {
  const Trace& trace = analysis.trace();
  std::map<std::pair<TrialId, std::string_view>, std::size_t> places;  // copies of a task share a set
  for (const Task& task : trace.tasks) {
    if (trace.trials[task.trial].alone) continue;
    const auto [place, is_new] = places.try_emplace({task.trial, task.name}, sets_.size());
    if (is_new) sets_.push_back({.source = JobSet::Source::task, .name = task.name, .trial = task.trial});
    for (const JobId id : analysis.index().jobs_of(trace.tasks.id_of(task))) {
      const Job& job = trace.jobs[id];
      const std::span<const Op* const> ops = analysis.index().ops_of(id);
      if (!job.seen || !job.whole || ops.empty()) continue;
      sets_[place->second].jobs.push_back({id, thread_of(trace, *ops.front()), job.release, *job.seen, ops});
    }
  }
}

void JobSets::add_ranges(JobSet set, const RangeJobs& found) {
  if (family_of(set.name) == profiler_step) set.source = JobSet::Source::profiler_steps;
  set.ops_of_other_threads = found.ops_of_other_threads;
  set.closes_early = found.closes_early;
  set.ops_between = found.ops_between;
  for (const RangeJob& job : found.jobs) {
    const Range& range = *job.range;
    add_job(set, {{},
                  {range.process, range.thread},
                  range.open.start,
                  range.open.end,
                  job.ops,
                  job.whole,
                  job.service ? &*job.service : nullptr});
  }
  sets_.push_back(std::move(set));
}

// The iterations of each process's busiest threads if they loop, and otherwise each process as one job.
bool JobSets::add_unmarked(const Analysis& analysis, bool loop_only) {
  const Trace& trace = analysis.trace();
  std::map<ProcessId, std::vector<const Op*>> by_process;
  for (const Op* op : analysis.index().by_start())
    by_process[trace.streams[op->stream].process].push_back(op);

  std::optional<std::vector<std::string>> repeating;
  const auto repeating_ranges = [&]() -> const auto& {
    return repeating ? *repeating : repeating.emplace(repeating_range_names(analysis));
  };
  JobSet loop{.source = JobSet::Source::period, .name = "(loop)", .detected = true};
  for (const auto& [process, ops] : by_process) {
    const TimeSet compiling = compiling_in(trace, process);
    std::map<ThreadKey, std::vector<const Op*>> by_group;
    for (const Op* op : ops) {
      // An autotuner loops too.
      if (op->launch && !compiling.contains(op->launch->start) &&
          !analysis.host_spans().is_tuning(thread_of(trace, *op), op->launch->start))
        by_group[analysis.thread_groups().group_of(thread_of(trace, *op))].push_back(op);
    }
    if (by_group.empty()) continue;
    auto& [group, launched] =
        *std::ranges::max_element(by_group, {}, [](const auto& each) { return each.second.size(); });
    sort_by_launch(launched);
    std::vector<Iteration> iterations = find_iterations(analysis, launched);
    // Ranges tell a server's endpoints apart better than their kernels do.
    if (iterations.empty() && !loop_only && repeating_ranges().empty())
      iterations = find_main_loop(analysis, launched);
    for (Iteration& each : iterations)
      add_job(loop,
              {{}, group, each.on_host.start, each.on_host.end, lists_.emplace_back(std::move(each.ops))});
  }
  if (!loop.jobs.empty()) {
    sets_.push_back(std::move(loop));
    return true;
  }
  if (loop_only) return false;

  JobSet& whole =
      sets_.emplace_back(JobSet{.source = JobSet::Source::whole_trace, .name = "(trace)", .detected = true});
  whole.repeating_ranges = repeating_ranges();
  for (auto& [process, ops] : by_process) {
    const Op& first = *ops.front();
    add_job(
        whole,
        {{}, thread_of(trace, first), first.ran.start, first.ran.start, lists_.emplace_back(std::move(ops))});
  }
  return true;
}

}  // namespace gpuwait
