#include "analysis/metrics/measures.hpp"

#include <algorithm>

#include "analysis/metrics/cause_measure.hpp"
#include "analysis/metrics/relations.hpp"

namespace gpuwait {
namespace {

const Task* task_named(const TraceIndex& index, TrialId trial, const std::string& name) {
  for (const TaskId id : index.tasks_of(trial)) {
    if (index.trace().tasks[id].name == name) return &index.trace().tasks[id];
  }
  return nullptr;
}

// Turns that overlap are no time slices, so no answer or verdict may rest on their figures.
bool rests_on_overlapping_turns(const Summary& summary, const SummaryRow& row) {
  if (row.metric != Metric::slice_length && row.metric != Metric::switch_cost &&
      row.metric != Metric::gpu_share) {
    return false;
  }
  return std::ranges::any_of(summary.slicings, [&](const Slicing& slicing) {
    return slicing.trial == row.owner.trial && slicing.device == row.owner.device &&
           slicing.overlap > Nanos{};
  });
}

// `task` is the measure's subject in the row's trial, if it has one.
bool owns(const Trace& trace, const RowOwner& owner, const MetricMeasure& measure, const Task* task) {
  if (measure.process && (!owner.process || trace.processes[*owner.process].name != *measure.process))
    return false;
  switch (info(measure.metric).scope) {
    case Scope::task:
    case Scope::step:
      return task != nullptr && measure.subject && owner.task == task->name &&
             owner.step == measure.subject->step && !owner.copy;
    case Scope::process:
      if (task != nullptr) return owner.process == task->process;
      return measure.process || !owner.process;
    case Scope::device:
    case Scope::job:
    case Scope::report:
      break;
  }
  return true;
}

std::optional<Reading> read_metric(const Analysis& analysis, const Summary& summary, TrialId trial,
                                   const MetricMeasure& measure) {
  const TraceIndex& index = analysis.index();
  const Trace& trace = index.trace();
  const Task* task = measure.subject ? task_named(index, trial, measure.subject->task) : nullptr;
  if (measure.subject && task == nullptr) return std::nullopt;
  if (measure.alone) {
    if (task == nullptr || !task->alone) return std::nullopt;
    task = &trace.tasks[*task->alone];
    trial = task->trial;
  }
  if (measure.cause) return read_cause(index, analysis.waits(), trial, measure);
  for (const SummaryRow& row : rows_of(summary, trial)) {
    if (row.metric != measure.metric || row.stat != measure.stat || !owns(trace, row.owner, measure, task))
      continue;
    if (rests_on_overlapping_turns(summary, row)) return std::nullopt;
    return reading_of(row);
  }
  return std::nullopt;
}

}  // namespace

std::optional<TrialId> trial_at(const Trace& trace, PointId point) {
  for (const Trial& trial : trace.trials) {
    if (trial.point == point && !trial.alone) return trace.trials.id_of(trial);
  }
  return std::nullopt;
}

std::optional<Reading> read_measure(const Analysis& analysis, const Summary& summary, const Measure& measure,
                                    PointId point) {
  const TraceIndex& index = analysis.index();
  const std::optional<TrialId> trial = trial_at(index.trace(), point);
  if (!trial) return std::nullopt;
  if (const auto* relation = std::get_if<RelationMeasure>(&measure))
    return read_relation(index, *trial, *relation);
  return read_metric(analysis, summary, *trial, std::get<MetricMeasure>(measure));
}

std::optional<Reading> read_program(const Trace& trace, const Summary& summary,
                                    const MetricMeasure& measure) {
  std::optional<Reading> found;
  for (const SummaryRow& row : rows_of(summary, std::nullopt)) {
    if (row.metric != measure.metric || row.stat != measure.stat || !owns(trace, row.owner, measure, nullptr))
      continue;
    if (found || rests_on_overlapping_turns(summary, row)) return std::nullopt;
    found = reading_of(row);
  }
  return found;
}

}  // namespace gpuwait
