#include "analysis/metrics/cause_measure.hpp"

namespace gpuwait {
namespace {

struct JobWaits {
  std::vector<Interval> for_cause;
  std::vector<Interval> all;
};

JobWaits waits_of(const TraceIndex& index, const Waits& waits, JobId job, const Subject& subject,
                  std::optional<Cause> cause) {
  JobWaits found;
  for (const Op* op : index.ops_of(job)) {
    if (subject.step && (!op->step || index.trace().names[*op->step] != *subject.step)) continue;
    for (const Wait& wait : waits.of(*op)) {
      // Behind the job's own work it loses no time, unless that work is what is asked about.
      if (!subject.step && wait.cause == Cause::stream_order && wait.blocker->job == job) continue;
      found.all.push_back(wait.when);
      if (wait.cause == cause) found.for_cause.push_back(wait.when);
    }
  }
  return found;
}

}  // namespace

std::optional<Reading> read_cause(const TraceIndex& index, const Waits& waits, TrialId trial,
                                  const MetricMeasure& measure) {
  const Trace& trace = index.trace();
  std::vector<Nanos> samples;
  Nanos for_cause{};
  Nanos all{};
  for (const TaskId task : index.tasks_of(trial)) {
    if (!measure.subject || trace.tasks[task].name != measure.subject->task) continue;
    for (const JobId job : index.jobs_of(task)) {
      if (!trace.jobs[job].whole || index.ops_of(job).empty()) continue;
      JobWaits found = waits_of(index, waits, job, *measure.subject, measure.cause);
      for_cause += samples.emplace_back(TimeSet(std::move(found.for_cause)).length());
      all += TimeSet(std::move(found.all)).length();
    }
  }
  if (samples.empty()) return std::nullopt;
  Reading reading{.unit = info(measure.metric).unit,
                  .samples = std::ssize(samples),
                  .share = measure.metric == Metric::wait_share};
  if (reading.share) {
    reading.estimate.value = all == Nanos{} ? 0 : std::chrono::duration<double>(for_cause) / all;
    return reading;
  }
  for (const StatEstimate& each : describe_samples(std::move(samples))) {
    if (each.stat == measure.stat) reading.estimate = each.estimate;
  }
  return reading;
}

}  // namespace gpuwait
