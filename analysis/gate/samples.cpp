#include "analysis/gate/samples.hpp"

#include <algorithm>

#include "analysis/gate/job_samples.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "analysis/metrics/job_times.hpp"
#include "analysis/metrics/measures.hpp"
#include "text/pattern.hpp"

namespace gpuwait {
namespace {

// Turns jobs into the samples of one metric.
class Sampler {
 public:
  Sampler(const Observation& run, const MetricMeasure& measure,
          const std::function<void(const Sample&)>& visit)
      : run_(run), measure_(measure), visit_(visit) {}

  void add(const Job& job, std::span<const Op* const> ops, bool has_completion = true) {
    const JobTimes times = times_of(job, ops);
    switch (measure_.metric) {
      case Metric::start_latency:
        emit(times.start_latency, times.start, ops);
        break;
      case Metric::release_lag:
        emit(times.release_lag, job.release + times.release_lag.value_or(Nanos{}), ops);
        break;
      case Metric::launch_latency:
        emit(times.launch_latency, times.start, ops);
        break;
      case Metric::response:
        emit(times.response, times.end, ops);
        break;
      case Metric::completion:
        emit(has_completion ? times.completion : std::nullopt, job.seen, ops);
        break;
      case Metric::cpu_time:
        emit(times.cpu_time, std::nullopt, ops);
        break;
      case Metric::wait:
        emit(job.whole && !ops.empty() ? std::optional(waited(ops)) : std::nullopt, std::nullopt, ops);
        break;
      default:
        for (const Op* const& op : ops) add_op({&op, 1}, job.whole);
    }
  }

  // Each is released when its launch call starts.
  void add_launches(std::span<const Op* const> ops) {
    for (const Op* const& op : ops) {
      if (op->launch) {
        add({.release = op->launch->start, .seen = op->ran.end}, {&op, 1}, false);
      } else {
        add_op({&op, 1}, true);
      }
    }
  }

 private:
  void add_op(std::span<const Op* const> one, bool whole) {
    const Op& op = *one.front();
    if (measure_.metric == Metric::head_latency && whole)
      emit(run_.index().head_latency(op), op.ran.start, one);
    if (measure_.metric == Metric::duration) emit(op.ran.length(), op.ran.end, one);
    if (measure_.metric == Metric::executing) emit(run_.index().executing(op), std::nullopt, one);
    // The nodes of a graph share one launch call.
    if (measure_.metric == Metric::call_time && op.launch &&
        std::exchange(last_call_, op.launch) != op.launch)
      emit(op.launch->length(), std::nullopt, one);
  }

  [[nodiscard]] Nanos waited(std::span<const Op* const> ops) const {
    std::vector<Interval> stretches;
    for (const Op* op : ops) {
      for (const Wait& wait : run_.waits().of(*op)) {
        if (wait.cause == measure_.cause) stretches.push_back(wait.when);
      }
    }
    return TimeSet(std::move(stretches)).length();
  }

  void emit(std::optional<Nanos> value, std::optional<Time> end, std::span<const Op* const> ops) const {
    if (value) visit_({*value, end, ops});
  }

  const Observation& run_;
  const MetricMeasure& measure_;
  const std::function<void(const Sample&)>& visit_;
  std::optional<Interval> last_call_;
};

// All copies of the task.
std::vector<TaskId> tasks_of(const Observation& run, const Criterion& criterion) {
  const auto& measure = std::get<MetricMeasure>(criterion.measure);
  const std::optional<TrialId> trial = run.trial_with(criterion.point);
  std::vector<TaskId> tasks;
  if (!trial || !measure.subject) return tasks;
  for (const TaskId id : run.index().tasks_of(*trial)) {
    const Task& task = run.trace().tasks[id];
    const std::optional<TaskId> chosen = measure.alone ? task.alone : id;
    if (task.name == measure.subject->task && chosen && std::ranges::count(tasks, *chosen) == 0)
      tasks.push_back(*chosen);
  }
  return tasks;
}

template <class Wanted>
std::vector<const Op*> ops_where(const Observation& run, std::optional<TrialId> trial, const Wanted& wanted) {
  std::vector<const Op*> found;
  for (const auto& [name, ops] : run.ops_by_name(trial)) wanted(name, ops, found);
  std::ranges::stable_sort(found, {}, [](const Op* op) { return op->ran.start; });
  return found;
}

void sample_task(Sampler& sampler, const Observation& run, const Criterion& criterion) {
  const Trace& trace = run.trace();
  const std::optional<std::string>& step = std::get<MetricMeasure>(criterion.measure).subject->step;
  std::vector<JobId> jobs;
  for (const TaskId task : tasks_of(run, criterion)) {
    std::ranges::copy(run.index().jobs_of(task), std::back_inserter(jobs));
    if (trace.tasks[task].release != Release::launches || step) continue;
    sampler.add_launches(
        ops_where(run, trace.tasks[task].trial, [&](auto /*name*/, const auto& ops, auto& found) {
          std::ranges::copy_if(ops, std::back_inserter(found),
                               [&](const Op* op) { return op->task == task; });
        }));
  }
  std::ranges::stable_sort(jobs, {}, [&](JobId job) { return trace.jobs[job].release; });
  std::vector<const Op*> ops;
  for (const JobId job : jobs) {
    ops.clear();
    std::ranges::copy_if(run.index().ops_of(job), std::back_inserter(ops), [&](const Op* op) {
      return !step || (op->step && trace.names[*op->step] == *step);
    });
    sampler.add(trace.jobs[job], ops);
  }
}

void sample_range(Sampler& sampler, const Observation& run, const std::string& name,
                  std::optional<TrialId> trial) {
  const RangeJobs& found = run.analysis().jobs_of(name);
  const TimeSet windows(trial ? run.trace().trials[*trial].windows : std::vector<Interval>());
  for (const RangeJob& job : found.jobs) {
    const Interval open = job.range->open;
    if (trial && !windows.contains(open.start)) continue;
    sampler.add({.release = open.start, .seen = open.end, .whole = job.whole}, job.ops, !found.closes_early);
  }
}

}  // namespace

bool is_sampled(const Criterion& criterion) {
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  if (is_of_jobs(criterion.measure)) return true;
  if (measure == nullptr || !info(measure->metric).distribution) return false;
  // A task's calls and waits include those of steps that leave no op.
  return criterion.selector ||
         (measure->subject && measure->metric != Metric::call_time && measure->metric != Metric::wait);
}

void for_each_sample(const Observation& run, const Criterion& criterion,
                     const std::function<void(const Sample&)>& visit) {
  Sampler sampler(run, std::get<MetricMeasure>(criterion.measure), visit);
  if (!criterion.selector) {
    sample_task(sampler, run, criterion);
    return;
  }
  const std::optional<TrialId> trial = run.trial_with(criterion.point);
  if (!trial && !run.trace().points.empty()) return;
  const Selector::Kind kind = criterion.selector->kind;
  const std::string& text = criterion.selector->text;
  if (kind == Selector::Kind::range) {
    sample_range(sampler, run, text, trial);
  } else if (kind == Selector::Kind::name) {
    const Observation::OpsByName& all = run.ops_by_name(trial);
    if (const auto found = all.find(text); found != all.end()) sampler.add_launches(found->second);
  } else {
    const Pattern matches(text, "kernel");
    sampler.add_launches(ops_where(run, trial, [&](std::string_view name, const auto& ops, auto& found) {
      if (matches(std::string(name))) found.insert(found.end(), ops.begin(), ops.end());
    }));
  }
}

Runs samples_of(RunSet run_set, const Criterion& criterion) {
  Runs runs;
  for (const Observation& run : run_set) {
    if (is_of_jobs(criterion.measure)) {
      runs.push_back(job_samples(run, criterion));
      continue;
    }
    std::vector<Nanos>& samples = runs.emplace_back();
    for_each_sample(run, criterion, [&](const Sample& sample) { samples.push_back(sample.value); });
    // If the executing time of some ops is unknown, the rest are a biased sample, and are dropped.
    if (std::get<MetricMeasure>(criterion.measure).metric != Metric::executing) continue;
    Criterion all = criterion;
    std::get<MetricMeasure>(all.measure).metric = Metric::duration;
    if (samples_of({&run, 1}, all).front().size() != samples.size()) samples.clear();
  }
  return runs;
}

bool is_lower_bound(const Observation& run, const Criterion& criterion) {
  const bool is_overloaded = std::ranges::any_of(tasks_of(run, criterion), [&](TaskId task) {
    return std::ranges::count(run.summary().overloads, task, &Overload::task) > 0 ||
           run.trace().tasks[task].outlasted;
  });
  return is_lower_bound(
      SummaryRow{{.overloaded = is_overloaded}, std::get<MetricMeasure>(criterion.measure).metric});
}

}  // namespace gpuwait
