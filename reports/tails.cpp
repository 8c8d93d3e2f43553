#include "reports/tails.hpp"

#include <algorithm>
#include <map>

#include "analysis/metrics/job_times.hpp"
#include "reports/document/wording.hpp"
#include "reports/labels.hpp"

namespace gpuwait {
namespace {

template <class Item>
Item& named(std::vector<Item>& items, std::string Item::* name, const std::string& text) {
  const auto found = std::ranges::find(items, text, name);
  return found != items.end() ? *found : items.emplace_back(Item{text});
}

std::vector<TailChart> charts_of_jobs(const Report& report) {
  const Trace& trace = report.trace();
  const TraceIndex& index = report.analysis->index();
  const PointLabels labels(trace);
  std::vector<TailChart> charts;
  for (const Task& task : trace.tasks) {
    const Trial& trial = trace.trials[task.trial];
    const std::span<const JobId> jobs = index.jobs_of(trace.tasks.id_of(task));
    if (trial.alone || jobs.empty()) continue;
    TailChart& chart = named(charts, &TailChart::title, task.name);
    TailCurve& curve = named(chart.curves, &TailCurve::label, labels.label(trial.point));
    curve.point = trial.point;
    for (const JobId job : jobs) {
      const JobTimes times = times_of(trace.jobs[job], index.ops_of(job));
      curve.add(times.start_latency, times.response);
      for (const Op* op : index.ops_of(job))
        chart.priority = std::min(chart.priority, trace.streams[op->stream].priority.value_or(0));
    }
  }
  std::ranges::stable_sort(charts, {}, &TailChart::priority);
  for (const RangeLatency& range : report.summary().ranges) {
    if (range.detected) continue;
    TailChart& chart = charts.emplace_back(TailChart{range.name});
    for (const RangeSample& job : range.jobs) {
      named(chart.curves, &TailCurve::label, trace.processes[job.process].name)
          .add(job.times.start_latency, job.times.response);
    }
  }
  return charts;
}

// An op in no job is released when its launch call starts.
std::vector<TailChart> charts_of_ops(const Trace& trace) {
  std::map<StreamId, TailCurve> streams;
  for (const Op& op : trace.ops) {
    if (op.launch) streams[op.stream].add(op.ran.start - op.launch->start, op.ran.end - op.launch->start);
  }
  std::vector<TailChart> charts;
  std::map<std::pair<std::string, std::string>, int> uses;
  for (auto& [id, curve] : streams) {
    curve.label = stream_label(trace, trace.streams[id]);
    TailChart& chart =
        named(charts, &TailChart::title, process_label(trace.processes[trace.streams[id].process]));
    chart.sample = "op";
    // Streams of two contexts can have one number.
    if (const int use = ++uses[{chart.title, curve.label}]; use > 1)
      curve.label += " (" + std::to_string(use) + ')';
    chart.curves.push_back(std::move(curve));
  }
  return charts;
}

}  // namespace

std::vector<TailChart> tail_charts(const Report& report) {
  std::vector<TailChart> charts = charts_of_jobs(report);
  if (charts.empty()) charts = charts_of_ops(report.trace());
  return charts;
}

std::vector<std::pair<std::int64_t, std::int64_t>> tail_points(std::vector<Nanos> samples,
                                                               std::int64_t steps) {
  std::ranges::sort(samples, std::greater{});
  const std::int64_t count = std::ssize(samples);
  std::vector<std::pair<std::int64_t, std::int64_t>> points;
  for (std::int64_t rank = 1; rank < count;
       rank += std::max<std::int64_t>(1, std::min(6 * rank, count) / steps))
    points.emplace_back(samples[static_cast<std::size_t>(rank - 1)].count(), rank);
  if (count > 0) points.emplace_back(samples.back().count(), count);
  return points;
}

}  // namespace gpuwait
