#include "analysis/metrics/summary.hpp"

#include <algorithm>
#include <utility>

#include "analysis/device/launch_cost.hpp"
#include "analysis/device/sharing.hpp"
#include "analysis/metrics/measures.hpp"
#include "analysis/metrics/time_rows.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

// Without CUPTI an op's times are the probe's own, and would agree with it by construction.
std::vector<Nanos> clock_disagreements(const TraceIndex& index, const DeviceWork& work) {
  std::vector<Nanos> samples;
  if (index.trace().provenance.collector != "cupti") return samples;
  for (const Op* op : work.ops) {
    if (op->probe && index.is_measured(*op))
      samples.push_back(std::chrono::abs(op->ran.start - op->probe->ran.start));
  }
  return samples;
}

void add_device_rows(Summary& summary, const Analysis& analysis, const DeviceWork& work,
                     std::span<const Nanos> costs) {
  const TraceIndex& index = analysis.index();
  std::vector<SummaryRow>& rows = summary.rows;
  const RowOwner device{.trial = work.trial, .device = work.device};
  append_gpu_time_rows(rows, analysis, work);
  const Sharing sharing = measure_sharing(index, work, costs);
  if (sharing.concurrency)
    rows.push_back({device, Metric::concurrency, Stat::value, {*sharing.concurrency}, sharing.ops});
  if (sharing.serialization) {
    rows.push_back({device, Metric::serialization, Stat::value, {*sharing.serialization}, sharing.contests});
  }
  for (const Slicing& slicing : summary.slicings) {
    if (slicing.trial == work.trial && slicing.device == work.device)
      append_slice_rows(rows, index, work, slicing);
  }
  append_distribution(rows, device, Metric::clock_disagreement, clock_disagreements(index, work));
}

Verdict verdict_at(const Analysis& analysis, const Summary& summary, std::size_t number, PointId point) {
  const Trace& trace = analysis.trace();
  if (const std::optional<std::string>& skipped = trace.points[point].skipped) {
    return {number, point, Outcome::skipped, std::nullopt, *skipped};
  }
  const Expectation& expectation = trace.question.expectations[number];
  const std::optional<Reading> reading = read_measure(analysis, summary, expectation.measure, point);
  if (!reading) {
    return {number, point, Outcome::undecided, std::nullopt,
            trial_at(trace, point) ? "the trace has no such measurement" : "the run ended before this point"};
  }
  Verdict verdict{number, point, judge(*reading, expectation), reading};
  if (verdict.outcome == Outcome::undecided) {
    verdict.reason = reading->lower_bound ? "the task was overloaded, so this is only a lower bound"
                                          : "the interval reaches past the limit; a longer run narrows it";
  }
  return verdict;
}

void answer_question(Summary& summary, const Analysis& analysis) {
  const Question& question = analysis.trace().question;
  for (std::size_t number = 0; number < question.expectations.size(); ++number) {
    const std::vector<PointId>& points = question.expectations[number].points;
    if (points.empty())
      summary.verdicts.push_back({.expectation = number, .reason = "it applies to no point"});
    for (const PointId point : points)
      summary.verdicts.push_back(verdict_at(analysis, summary, number, point));
  }
  for (const Figure& figure : question.figures) {
    if (const std::optional<Reading> reading =
            read_measure(analysis, summary, figure.measure, figure.point)) {
      summary.figures.emplace(figure.name, *reading);
    }
  }
  summary.answers = choose_answers(question, summary.figures);
}

}  // namespace

Outline outline_of(const Analysis& analysis) {
  const TraceIndex& index = analysis.index();
  const Trace& trace = index.trace();
  Outline outline;
  for (const Task& task : trace.tasks) {
    if (const std::optional<Overload> found = find_overload(index, trace.tasks.id_of(task))) {
      outline.overloads.push_back(*found);
    }
  }

  for (const JobSet& set : analysis.jobs()) {
    if (!set.trial) outline.ranges.push_back(measure_range(set));
  }
  for (const DeviceWork& work : index.device_work()) {
    if (std::optional<Slicing> slicing = find_slices(index, work))
      outline.slicings.push_back(std::move(*slicing));
    if (const std::optional<Interference> found = find_interference(index, work))
      outline.interference.push_back(*found);
  }
  return outline;
}

Summary summarize(const Analysis& analysis) {
  const Trace& trace = analysis.trace();
  const TraceIndex& index = analysis.index();
  Summary summary{analysis.outline()};
  for (const RangeLatency& range : summary.ranges) append_range_rows(summary.rows, range);
  const auto add_job_times = [&](std::optional<TrialId> trial) {
    for (const JobSet& set : analysis.jobs()) {
      if (set.trial == trial) insert_job_time_rows(summary.rows, analysis, set);
    }
  };
  add_job_times(std::nullopt);
  const std::vector<Nanos> costs = launch_costs(index);
  auto work = index.device_work().begin();
  for (; work != index.device_work().end() && !work->trial; ++work) {
    append_kernel_groups(summary.kernels, trace, *work);
    add_device_rows(summary, analysis, *work, costs);
  }
  for (const Trial& trial : trace.trials) {
    const TrialId id = trace.trials.id_of(trial);
    append_task_rows(summary.rows, index, id, summary.overloads);
    add_job_times(id);
    for (; work != index.device_work().end() && work->trial == id; ++work)
      add_device_rows(summary, analysis, *work, costs);
  }
  answer_question(summary, analysis);
  return summary;
}

std::span<const SummaryRow> rows_of(const Summary& summary, std::optional<TrialId> trial) {
  const auto trial_of = [](const SummaryRow& row) { return row.owner.trial; };
  return {std::ranges::lower_bound(summary.rows, trial, {}, trial_of),
          std::ranges::upper_bound(summary.rows, trial, {}, trial_of)};
}

const SummaryRow* find_row(std::span<const SummaryRow> rows, const RowOwner& owner, Metric metric,
                           Stat stat) {
  for (const SummaryRow& row : rows) {
    if (row.metric == metric && row.stat == stat && row.owner == owner) return &row;
  }
  return nullptr;
}

void for_each_row(const Analysis& analysis, const std::function<void(const SummaryRow&)>& visit) {
  const Summary& summary = analysis.summary();
  auto kernel = summary.kernels.begin();
  for (const SummaryRow& row : summary.rows) {
    // A device's kernels come just before its own rows.
    for (; kernel != summary.kernels.end() && !row.owner.range && row.owner.device == kernel->device;
         ++kernel)
      std::ranges::for_each(rows_of(analysis.index(), *kernel), visit);
    visit(row);
  }
}

}  // namespace gpuwait
