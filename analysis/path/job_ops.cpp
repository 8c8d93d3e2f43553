#include "analysis/path/job_ops.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/ranks/collectives.hpp"
#include "analysis/tolerances.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {
namespace {

// What a replay allows from the end of one op to the start of one that was queued behind it.
constexpr Nanos queued_start = std::chrono::microseconds(1);

// Whether the op may need the blocker's result. The default stream's order is seldom meant, so where the
// trace shows it, it is contention.
bool is_dependency(const Wait& wait) {
  return wait.cause == Cause::stream_order || wait.cause == Cause::event_wait ||
         (wait.cause == Cause::default_stream && wait.confidence == Confidence::inferred);
}

// These hold an op because the GPU is in use, so they cannot go away unless the blocker does.
bool is_lack_of_room(Cause cause) {
  return cause != Cause::channel && cause != Cause::default_stream && cause != Cause::carveout &&
         cause != Cause::kernel_limit && cause != Cause::time_slice;
}

Reason reason_of_running(const Trace& trace, const Op& op) {
  if (!runs_on_sms(op)) return is_pageable_transfer(op) ? Reason::pageable : Reason::copy;
  // Only the other ranks' parts can tell a transfer from a wait for them.
  return is_collective(trace.names[op.name]) ? Reason::unknown : Reason::compute;
}

}  // namespace

JobOps::JobOps(const Analysis& analysis, JobGraph& graph)
    : analysis_(&analysis), graph_(&graph), ends_(analysis.trace().ops.size()) {}

void JobOps::start_job(const TimedJob& job) {
  if (job_ != nullptr) {
    for (const Op* op : job_->ops) ends_[index_of(analysis_->trace().ops.id_of(*op))].reset();
  }
  job_ = &job;
  last_ = nullptr;
}

Maybe<JobOps::MomentId> JobOps::end_of(const Op& op) const {
  return ends_[index_of(analysis_->trace().ops.id_of(op))];
}

bool JobOps::is_related(const Op& op) const {
  if (end_of(op)) return true;
  const Trace& trace = analysis_->trace();
  if (trace.jobs.has(job_->id)) return op.task == trace.jobs[job_->id].task;
  const ThreadGroups& groups = analysis_->thread_groups();
  // An op with no launch may be from before the recording began.
  return trace.streams[op.stream].process == job_->thread.process &&
         (!op.launch || groups.group_of(thread_of(trace, op)) == groups.group_of(job_->thread));
}

void JobOps::add(const Op& op, Maybe<MomentId> launch, const Segment* idle_after) {
  waits_ = analysis_->waits().of(op);
  add_start(op, launch, idle_after);
  graph_->note({&op, launch, graph_->last()});
  if (last_ == nullptr || op.ran.end > last_->ran.end) last_ = &op;
}

// The job's own ops that this one follows: by the graph's edges, and by those that the wait rules infer.
void JobOps::find_dependencies(const Op& op) {
  const Trace& trace = analysis_->trace();
  dependencies_.clear();
  for (const Edge edge : analysis_->graph().edges_into(node_of(trace, op))) {
    if (edge.kind == EdgeKind::stream_order || edge.kind == EdgeKind::graph_edge ||
        edge.kind == EdgeKind::event)
      dependencies_.push_back(op_at(trace, edge.from));
  }
  for (const Wait& wait : waits_) {
    // What starts as a collective ends needs its result, even if the trace lacks the event.
    const bool follows_collective = wait.cause == Cause::unknown && wait.blocker != nullptr &&
                                    analysis_->collectives().wait_of(*wait.blocker) != nullptr;
    if (follows_collective || (is_dependency(wait) && wait.confidence == Confidence::inferred))
      dependencies_.push_back(wait.blocker);
  }
  std::erase_if(dependencies_, [&](const Op* other) { return other == nullptr || !end_of(*other); });
}

void JobOps::add_start(const Op& op, Maybe<MomentId> launch, const Segment* idle_after) {
  find_dependencies(op);
  // The latest of the previous job's end, its launch, and what it follows.
  MomentId critical = JobGraph::origin;
  Time ready = graph_->time_of(critical);
  if (launch && graph_->time_of(*launch) >= ready) {
    critical = *launch;
    ready = op.launch ? std::min(arrival_of(op), op.ran.start - 2 * queued_start) : graph_->time_of(*launch);
  }
  for (const Op* before : dependencies_) {
    if (before->ran.end >= ready) std::tie(critical, ready) = std::pair(*end_of(*before), before->ran.end);
  }
  add_waits(op, graph_->time_of(critical), launch == critical ? idle_after : nullptr);
  const MomentId start = graph_->add(op.ran.start, {critical}, segments_);
  if (launch && launch != critical) graph_->add_bound({.from = *launch, .lag = jitter});
  for (const Op* before : dependencies_) graph_->add_bound({.from = *end_of(*before), .lag = queued_start});
  graph_->add_bound({});
  add_run(op, start);
}

void JobOps::add_waits(const Op& op, Time from, const Segment* idle_after) {
  segments_.clear();
  if (!op.launch) {
    const bool is_short = op.ran.start - from <= ordinary_start;
    if (from < op.ran.start)
      segments_.push_back(
          {{from, op.ran.start}, is_short ? Reason::launch_bound : Reason::unknown, {}, is_short, &op});
    return;
  }
  for (const Wait& wait : waits_) {
    if (wait.phase != Phase::queued || wait.when.end <= from) continue;
    Segment segment{
        {std::max(wait.when.start, from), wait.when.end}, reason_of(*analysis_, op, wait), wait.cause};
    segment.op = &op;
    if (segment.reason != Reason::unknown || wait.when.end <= op.launch->end)
      segment.call = wait.host_blocker.value_or(launch_node_of(analysis_->trace(), op));
    if (segment.reason == Reason::contention) {
      segment.blocker = wait.blocker;
      segment.stays = wait.blocker != nullptr && is_related(*wait.blocker) &&
                      (is_dependency(wait) || is_lack_of_room(wait.cause));
    } else if (segment.reason == Reason::launch_bound) {
      segment.stays = true;  // the GPU needs this long to start any op
      if (idle_after != nullptr)
        std::tie(segment.reason, segment.call) = std::tie(idle_after->reason, idle_after->call);
    }
    add_wait(op, segment);
  }
}

// A launch call is also slow when its thread loses its core before it has handed the op over.
void JobOps::add_wait(const Op& op, Segment wait) {
  const Interval in_call{wait.when.start, std::min(wait.when.end, op.launch->end)};
  const bool is_unexplained = wait.reason == Reason::unknown || wait.cause == Cause::launch;
  for (const Mark& mark : analysis_->host_spans().marks_in(thread_of(analysis_->trace(), op),
                                                           is_unexplained ? in_call : Interval{})) {
    if (mark.reason != Reason::cpu_wait) continue;
    const Interval off{std::max(mark.when.start, wait.when.start), std::min(mark.when.end, in_call.end)};
    segments_.emplace_back(wait).when.end = off.start;
    segments_.push_back({.when = off, .reason = Reason::cpu_wait, .op = &op, .thread = op.thread});
    wait.when.start = off.end;
  }
  segments_.push_back(wait);
}

void JobOps::add_running(Segment running, Time end) {
  const auto add_until = [&](Time until, Reason reason, bool stays) {
    running.when.end = std::clamp(until, running.when.start, std::max(running.when.start, end));
    Segment& segment = segments_.emplace_back(running);
    std::tie(segment.reason, segment.stays) = std::pair(reason, stays);
    running.when.start = running.when.end;
  };
  const CollectiveWait* wait =
      running.reason == Reason::unknown ? analysis_->collectives().wait_of(*running.op) : nullptr;
  if (wait != nullptr) {
    add_until(wait->usual, Reason::straggler, true);
    add_until(wait->last, Reason::straggler, false);
  }
  add_until(end, wait != nullptr && wait->is_whole ? Reason::transfer : running.reason, false);
}

void JobOps::add_run(const Op& op, MomentId start) {
  const Trace& trace = analysis_->trace();
  Segment running{.when = op.ran, .reason = reason_of_running(trace, op), .op = &op};
  if (!runs_on_sms(op) && op.launch) running.call = launch_node_of(trace, op);
  if (op.launch && analysis_->host_spans().is_tuning(thread_of(trace, op), op.launch->start))
    std::tie(running.reason, running.call) = std::pair(Reason::compile, launch_node_of(trace, op));
  segments_.clear();
  for (const Wait& wait : waits_) {
    if (wait.phase != Phase::running) continue;
    // The job's own urgent work would take the GPU at another time instead.
    const bool stays = wait.cause == Cause::outranked && wait.blocker != nullptr && is_related(*wait.blocker);
    add_running(running, wait.when.start);
    segments_.push_back({wait.when, reason_of(*analysis_, op, wait), wait.cause, stays, &op, wait.blocker});
    running.when.start = wait.when.end;
  }
  add_running(running, op.ran.end);
  ends_[index_of(trace.ops.id_of(op))] = graph_->add(op.ran.end, {start}, segments_);
}

}  // namespace gpuwait
