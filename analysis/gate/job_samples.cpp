#include "analysis/gate/job_samples.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace gpuwait {
namespace {

// A range of a scenario's command has one set for all points.
std::function<bool(const TimedJob&)> counts_at_point(const Observation& run, const Criterion& criterion) {
  const std::optional<TrialId> trial = criterion.selector ? run.trial_with(criterion.point) : std::nullopt;
  const TimeSet windows(trial ? run.trace().trials[*trial].windows : std::vector<Interval>());
  return [=](const TimedJob& job) { return job.counts() && (!trial || windows.contains(job.release)); };
}

// Ranks keep in step, so their jobs of one step are one sample.
std::vector<Nanos> means_of_each(std::int64_t ranks, std::span<const Nanos> samples) {
  std::vector<Nanos> means;
  while (!samples.empty()) {
    const std::span step = samples.first(std::min(static_cast<std::size_t>(ranks), samples.size()));
    means.push_back(std::accumulate(step.begin(), step.end(), Nanos{}) / std::ssize(step));
    samples = samples.subspan(step.size());
  }
  return means;
}

}  // namespace

bool is_of_jobs(const Measure& measure) {
  const auto* metric = std::get_if<MetricMeasure>(&measure);
  return metric != nullptr && info(metric->metric).scope == Scope::job && metric->stat != Stat::value;
}

const JobSet* detected_jobs(const Observation& run) {
  if (!run.analysis().detects_jobs()) return nullptr;
  const JobSets& sets = run.analysis().jobs();
  const auto found = std::ranges::find_if(sets, &JobSet::detected);
  return found == sets.end() ? nullptr : &*found;
}

const JobSet* job_set_of(const Observation& run, const Criterion& criterion) {
  const std::optional<Selector>& selector = criterion.selector;
  if (selector && selector->kind == Selector::Kind::jobs) return detected_jobs(run);
  const std::optional<TrialId> trial = run.trial_with(criterion.point);
  const std::optional<Subject>& task = std::get<MetricMeasure>(criterion.measure).subject;
  if (!trial && !run.trace().points.empty()) return nullptr;
  const JobSets& sets = run.analysis().jobs();
  const auto found = std::ranges::find_if(sets, [&](const JobSet& set) {
    if (selector) return !set.trial && set.name == selector->text;
    return trial && set.trial == trial && task == Subject{set.name};
  });
  return found == sets.end() ? nullptr : &*found;
}

double time_between_jobs(RunSet run_set, const Criterion& criterion) {
  Nanos between{};
  Nanos inside{};
  for (const Observation& run : run_set) {
    const JobSet* set = job_set_of(run, criterion);
    if (set == nullptr) continue;
    between += set->between;
    for (const TimedJob& job : set->jobs) inside += job.counts() ? job.job_time() : Nanos{};
  }
  return inside > Nanos{} ? std::chrono::duration<double>(between) / inside : 0;
}

void for_each_path(const Observation& run, const Criterion& criterion,
                   const std::function<void(const TimedJob&, std::span<const Segment>)>& visit) {
  const JobSet* set = job_set_of(run, criterion);
  if (set == nullptr) return;
  const auto counts = counts_at_point(run, criterion);
  for_each_job_graph(run.analysis(), *set, [&](const TimedJob& job, const JobGraph& graph) {
    if (counts(job)) visit(job, path_of(job, graph));
  });
}

Nanos part_of_job(const Analysis& analysis, const MetricMeasure& measure, const TimedJob& job,
                  std::span<const Segment> path) {
  if (measure.reason) {
    Nanos sum{};
    for (const Segment& segment : path)
      sum += segment.reason == measure.reason ? segment.when.length() : Nanos{};
    return sum;
  }
  if (measure.metric == Metric::job_time || measure.metric == Metric::job_period ||
      measure.metric == Metric::span)
    return job.job_time();
  const GpuTime gpu = gpu_time_of(job, analysis);
  if (measure.metric == Metric::compute) return gpu.compute;
  if (measure.metric == Metric::idle) return gpu.idle;
  return measure.metric == Metric::exposed_copy ? gpu.exposed_copy : gpu.exposed_communication;
}

std::vector<Nanos> job_samples(const Observation& run, const Criterion& criterion) {
  const auto& measure = std::get<MetricMeasure>(criterion.measure);
  std::vector<std::pair<const TimedJob*, Nanos>> parts;
  std::chrono::duration<double> all_parts{};
  std::chrono::duration<double> all_jobs{};
  const auto add = [&](const TimedJob& job, std::span<const Segment> path) {
    all_parts += parts.emplace_back(&job, part_of_job(run.analysis(), measure, job, path)).second;
    all_jobs += job.job_time();
  };
  if (measure.reason) {
    for_each_path(run, criterion, add);
  } else if (const JobSet* set = job_set_of(run, criterion)) {
    const auto counts = counts_at_point(run, criterion);
    std::map<ThreadKey, Time> last_ends;
    for (const TimedJob& job : set->jobs) {
      if (!counts(job)) continue;
      if (measure.metric != Metric::job_period) {
        add(job, {});
      } else if (const auto [last, is_first] = last_ends.try_emplace(job.thread, job.time.end); !is_first) {
        parts.emplace_back(&job, job.time.end - std::exchange(last->second, job.time.end));
      }
    }
  }
  std::ranges::stable_sort(parts, {}, [](const auto& each) { return each.first->release; });

  std::vector<Nanos> samples;
  for (const auto& [job, part] : parts) {
    if (!measure.as_share) {
      samples.push_back(part);
    } else if (measure.stat == Stat::mean && all_jobs > Nanos{}) {
      // The mean of these is the share of all the jobs' time, and they vary as that ratio does.
      const double share = all_parts / all_jobs;
      const double off = (part - share * job->job_time()) / (all_jobs / std::ssize(parts));
      samples.emplace_back(std::llround(whole_share * (share + off)));
    } else if (job->job_time() > Nanos{}) {
      samples.emplace_back(std::llround(whole_share * part / job->job_time()));
    }
  }
  const JobSet* set = job_set_of(run, criterion);
  return set == nullptr ? samples : means_of_each(ranks_in(*set, run.analysis()), samples);
}

}  // namespace gpuwait
