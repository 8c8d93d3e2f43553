#include <fmt/format.h>

#include <algorithm>

#include "analysis/analysis.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "collectors/join/merge.hpp"
#include "scenarios/run/assembler.hpp"

namespace gpuwait {
namespace {

// Each of the recording's ops gets its task and its job, as ids of `trace`.
TaskId claim(Trace& trace, Task task, const RangeJobs& found, Trace& recorded) {
  const std::vector<Interval>& windows = trace.trials[task.trial].windows;
  for (const Interval& window : windows) task.span += window.length();
  const TaskId id = trace.tasks.add(task);
  for (Op& op : recorded.ops) {
    const Interval outstanding{op.launch.value_or(op.ran).start, op.ran.end};
    if (!op.task &&
        std::ranges::any_of(windows, [&](const Interval& window) { return window.overlaps(outstanding); }))
      op.task = id;
  }
  for (const RangeJob& each : found.jobs) {
    const Interval open = each.range->open;
    if (std::ranges::none_of(windows, [&](const Interval& window) { return window.contains(open.start); }))
      continue;
    const JobId job =
        trace.jobs.add({.task = id, .release = open.start, .seen = open.end, .whole = each.whole});
    for (const Op* op : each.ops) {
      Op& owned = recorded.ops[recorded.ops.id_of(*op)];
      owned.task = id;
      owned.job = job;
    }
  }
  return id;
}

// Leaves out the program's start-up, and what it did between the windows.
void keep_claimed(Trace& recorded) {
  Table<OpId, Op> ops;
  Interval extent{Time::max(), Time::min()};
  std::vector<Maybe<OpId>> kept;
  for (const Op& op : recorded.ops) {
    kept.push_back(op.task ? ops.add(op) : Maybe<OpId>());
    if (!op.task) continue;
    extent = {std::min(extent.start, op.launch.value_or(op.ran).start), std::max(extent.end, op.ran.end)};
  }
  recorded.ops = std::move(ops);
  std::erase_if(recorded.messages, [&](const Message& each) { return !kept[index_of(each.op)]; });
  for (Message& message : recorded.messages) message.op = *kept[index_of(message.op)];
  std::erase_if(recorded.node_edges, [&](const NodeEdge& edge) {
    return !kept[index_of(edge.op)] || (edge.after && !kept[index_of(*edge.after)]);
  });
  for (NodeEdge& edge : recorded.node_edges) {
    edge.op = *kept[index_of(edge.op)];
    if (edge.after) edge.after = kept[index_of(*edge.after)];
  }
  std::erase_if(recorded.ranges, [&](const Range& range) { return !range.open.overlaps(extent); });
}

}  // namespace

void add_command(Trace& trace, const CommandSpec& spec, Trace recorded, TrialId together,
                 std::optional<TrialId> alone) {
  if (recorded.provenance.partial || recorded.processes.empty()) {
    add_note(trace, fmt::format("Some of the work of {} is missing: {}.", spec.name,
                                recorded.provenance.partial.value_or("none was recorded")));
  }
  recorded.provenance.partial.reset();
  if (recorded.processes.empty()) recorded.processes.add({.name = spec.name});

  const RangeJobs found = spec.range.empty() ? RangeJobs{}
                                             : jobs_of_ranges(recorded, ranges_named(recorded, spec.range),
                                                              Analysis(recorded).thread_groups());
  if (found.closes_early) {
    add_note(trace,
             fmt::format("The range of {} closes before its GPU work ends, so its completion is only the "
                         "range's length; read its response.",
                         spec.name));
  }
  Task task{.process = static_cast<ProcessId>(trace.processes.size()),
            .name = spec.name,
            .release = spec.range.empty() ? Release::launches : Release::back_to_back};
  // The measurement comes first, so that an op that reaches into both is its.
  task.trial = together;
  const TaskId measured = claim(trace, task, found, recorded);
  if (alone) {
    task.trial = *alone;
    const TaskId by_itself = claim(trace, task, found, recorded);
    trace.tasks[measured].alone = by_itself;
  }
  keep_claimed(recorded);
  append(trace, recorded);
}

}  // namespace gpuwait
