#include "analysis/summary.hpp"

#include <algorithm>
#include <utility>

#include "analysis/latency.hpp"
#include "analysis/launch_cost.hpp"
#include "analysis/measures.hpp"
#include "analysis/sharing.hpp"
#include "analysis/trace_index.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {
namespace {

// Without CUPTI an op's times are the probe's own, and would agree with it by construction.
std::vector<Nanos> clock_disagreements(const TraceIndex& index, const Scene& scene) {
  std::vector<Nanos> samples;
  if (index.trace().provenance.collector != "cupti") return samples;
  for (const Op* op : scene.ops) {
    if (op->probe && index.is_measured(*op))
      samples.push_back(std::chrono::abs(op->ran.start - op->probe->ran.start));
  }
  return samples;
}

void add_scene(Summary& summary, const TraceIndex& index, const Scene& scene, std::span<const Nanos> costs) {
  std::vector<SummaryRow>& rows = summary.rows;
  const RowOwner device{.trial = scene.trial, .device = scene.device};
  const Sharing sharing = measure_sharing(index, scene, costs);
  if (sharing.concurrency)
    rows.push_back({device, Metric::concurrency, Stat::value, {*sharing.concurrency}, sharing.ops});
  if (sharing.serialization) {
    rows.push_back({device, Metric::serialization, Stat::value, {*sharing.serialization}, sharing.contests});
  }
  for (const Slicing& slicing : summary.slicings) {
    if (slicing.trial == scene.trial && slicing.device == scene.device)
      append_slice_rows(rows, index, scene, slicing);
  }
  append_distribution(rows, device, Metric::clock_disagreement, clock_disagreements(index, scene));
}

Verdict verdict_at(const TraceIndex& index, const Waits* waits, const Summary& summary, std::size_t number,
                   PointId point) {
  const Trace& trace = index.trace();
  if (const std::optional<std::string>& skipped = trace.points[point].skipped) {
    return {number, point, Outcome::skipped, std::nullopt, *skipped};
  }
  const Expectation& expectation = trace.question.expectations[number];
  const std::optional<Reading> reading = read_measure(index, waits, summary, expectation.measure, point);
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

void answer_question(Summary& summary, const TraceIndex& index) {
  const Question& question = index.trace().question;
  const auto names_a_cause = [](const auto& asked) {
    const auto* metric = std::get_if<MetricMeasure>(&asked.measure);
    return metric != nullptr && metric->cause;
  };
  std::optional<Waits> explained;
  const bool needed = std::ranges::any_of(question.expectations, names_a_cause) ||
                      std::ranges::any_of(question.figures, names_a_cause);
  const Waits* waits = needed ? &explained.emplace(index) : nullptr;
  for (std::size_t number = 0; number < question.expectations.size(); ++number) {
    const std::vector<PointId>& points = question.expectations[number].points;
    if (points.empty())
      summary.verdicts.push_back({.expectation = number, .reason = "it applies to no point"});
    for (const PointId point : points)
      summary.verdicts.push_back(verdict_at(index, waits, summary, number, point));
  }
  for (const Figure& figure : question.figures) {
    if (const std::optional<Reading> reading =
            read_measure(index, waits, summary, figure.measure, figure.point)) {
      summary.figures.emplace(figure.name, *reading);
    }
  }
  summary.answers = choose_answers(question, summary.figures);
}

Summary outline_of(const TraceIndex& index, std::span<const std::string> ranges) {
  const Trace& trace = index.trace();
  Summary summary;
  for (const Task& task : trace.tasks) {
    if (const std::optional<Overload> found = find_overload(index, trace.tasks.id_of(task))) {
      summary.overloads.push_back(*found);
    }
  }

  for (const std::string& name : ranges) {
    if (std::ranges::count(summary.ranges, name, &RangeLatency::name) > 0) continue;
    RangeLatency range = measure_range(trace, name);
    if (!range.jobs.empty()) summary.ranges.push_back(std::move(range));
  }

  for (const Scene& scene : index.scenes()) {
    if (std::optional<Slicing> slicing = find_slices(index, scene))
      summary.slicings.push_back(std::move(*slicing));
    if (const std::optional<Interference> found = find_interference(index, scene))
      summary.interference.push_back(*found);
  }
  return summary;
}

}  // namespace

Summary outline(const Trace& trace, std::span<const std::string> ranges) {
  return outline_of(TraceIndex(trace), ranges);
}

Summary summarize(const Trace& trace, std::span<const std::string> ranges) {
  const TraceIndex index(trace);
  Summary summary = outline_of(index, ranges);
  for (const RangeLatency& range : summary.ranges) append_range_rows(summary.rows, range);
  const std::vector<Nanos> costs = launch_costs(index);
  auto scene = index.scenes().begin();
  for (; scene != index.scenes().end() && !scene->trial; ++scene) {
    append_kernel_rows(summary.rows, index, *scene);
    add_scene(summary, index, *scene, costs);
  }
  for (const Trial& trial : trace.trials) {
    const TrialId id = trace.trials.id_of(trial);
    append_task_rows(summary.rows, index, id, summary.overloads);
    for (; scene != index.scenes().end() && scene->trial == id; ++scene)
      add_scene(summary, index, *scene, costs);
  }
  answer_question(summary, index);
  return summary;
}

std::span<const SummaryRow> rows_of(const Summary& summary, std::optional<TrialId> trial) {
  const auto trial_of = [](const SummaryRow& row) { return row.owner.trial; };
  return {std::ranges::lower_bound(summary.rows, trial, {}, trial_of),
          std::ranges::upper_bound(summary.rows, trial, {}, trial_of)};
}

const SummaryRow* find_row(const Summary& summary, const RowOwner& owner, Metric metric, Stat stat) {
  for (const SummaryRow& row : rows_of(summary, owner.trial)) {
    if (row.metric == metric && row.stat == stat && row.owner == owner) return &row;
  }
  return nullptr;
}

}  // namespace gpuwait
