#include "analysis/metrics/relations.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace gpuwait {
namespace {

// What a subject did in one round, all its copies together.
struct Appearance {
  Interval extent{Time::max(), Time::min()};
  std::vector<Interval> executing;
  bool executing_known = true;

  void extend(const Interval& interval) {
    extent = {std::min(extent.start, interval.start), std::max(extent.end, interval.end)};
  }
};

// False if the job does not show the whole of the subject.
bool add_job(Appearance& appearance, const TraceIndex& index, JobId id, const Subject& subject) {
  const Trace& trace = index.trace();
  bool on_host = false;
  for (const HostStep* step : index.host_steps_of(id)) {
    if (subject.step != trace.names[step->step]) continue;
    on_host = true;
    appearance.extend(step->call);
    appearance.executing.push_back(step->call);
  }
  bool on_gpu = false;
  for (const Op* op : index.ops_of(id)) {
    if (subject.step && (!op->step || trace.names[*op->step] != *subject.step)) continue;
    on_gpu = true;
    appearance.extend(op->ran);
    appearance.executing_known = appearance.executing_known && index.executing(*op);
    index.append_without_gaps(*op, op->ran, appearance.executing);
  }
  return on_gpu ? trace.jobs[id].whole : on_host;
}

std::optional<bool> all_overlap(const std::vector<Appearance>& appearances) {
  if (!std::ranges::all_of(appearances, &Appearance::executing_known)) return std::nullopt;
  TimeSet all(appearances.front().executing);
  for (const Appearance& appearance : appearances) all = all.within(TimeSet(appearance.executing));
  return !all.empty();
}

std::optional<bool> holds(Relation relation, const std::vector<Appearance>& appearances) {
  if (relation == Relation::overlap) return all_overlap(appearances);
  const auto out_of_order = [relation](const Appearance& earlier, const Appearance& later) {
    if (relation == Relation::start_order) return earlier.extent.start >= later.extent.start;
    if (relation == Relation::finish_order) return earlier.extent.end >= later.extent.end;
    return earlier.extent.end > later.extent.start;
  };
  return std::ranges::adjacent_find(appearances, out_of_order) == appearances.end();
}

}  // namespace

std::optional<Reading> read_relation(const TraceIndex& index, TrialId trial, const RelationMeasure& measure) {
  const std::vector<Subject>& subjects = measure.subjects;
  if (subjects.size() < 2) return std::nullopt;
  std::vector<std::vector<TaskId>> copies(subjects.size());
  std::size_t rounds = std::numeric_limits<std::size_t>::max();
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    for (const TaskId task : index.tasks_of(trial)) {
      if (index.trace().tasks[task].name != subjects[i].task) continue;
      copies[i].push_back(task);
      rounds = std::min(rounds, index.jobs_of(task).size());
    }
    if (copies[i].empty()) return std::nullopt;
  }

  const auto judge_round = [&](std::size_t round) -> std::optional<bool> {
    std::vector<Appearance> appearances(subjects.size());
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      for (const TaskId task : copies[i]) {
        if (!add_job(appearances[i], index, index.jobs_of(task)[round], subjects[i])) return std::nullopt;
      }
    }
    return holds(measure.relation, appearances);
  };

  std::int64_t judged = 0;
  std::int64_t held = 0;
  for (std::size_t round = 0; round < rounds; ++round) {
    if (const std::optional<bool> outcome = judge_round(round)) {
      ++judged;
      held += *outcome ? 1 : 0;
    }
  }
  if (judged == 0) return std::nullopt;
  return Reading{.estimate = {static_cast<double>(held) / static_cast<double>(judged)},
                 .samples = judged,
                 .share = true};
}

}  // namespace gpuwait
