#include "analysis/path/host_lane.hpp"

#include <algorithm>

#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// Below this, no stretch between two calls stands out from a launch-bound program's.
constexpr Nanos least_long_work = 150us;
// Work this long that ends in loading a module has most likely compiled it.
constexpr Nanos least_compilation = 5ms;

// For a sync that outlasted its ops because it waited for a host function, a memory wait or a prefetch too.
Segment held_by(const Edge& queued, Interval when) {
  Segment held{.when = when, .reason = Reason::copy, .call = NodeId{queued.from}};
  if (queued.kind == EdgeKind::host_function)
    std::tie(held.reason, held.cause) = std::pair(Reason::host_code, Cause::host_function);
  if (queued.kind == EdgeKind::memory_wait)
    std::tie(held.reason, held.cause) = std::pair(Reason::contention, Cause::memory_wait);
  return held;
}

}  // namespace

HostLane::HostLane(const Analysis& analysis, const TimedJob& job, JobGraph& graph, JobOps& ops,
                   std::optional<Stall> stall)
    : analysis_(&analysis),
      job_(&job),
      graph_(&graph),
      ops_(&ops),
      stall_(stall),
      long_work_(std::clamp(job.job_time() / 20, least_long_work, long_host_work)),
      thread_(job.thread),
      now_(graph.time_of(JobGraph::host_start)) {}

// Calls of threads that take turns can overlap a little, so a segment gets only what is not yet taken.
void HostLane::take(Segment segment) {
  segment.when.start = now_;
  if (segment.when.length() <= Nanos{}) return;
  now_ = segment.when.end;
  since_moment_.push_back(segment);
}

// The same, but for the parts whose reason the trace states.
void HostLane::take_marked(Segment segment, ThreadKey marked_for) {
  const Time end = segment.when.end;
  for (const Mark& mark : analysis_->host_spans().marks_in(marked_for, {now_, end})) {
    if (mark.reason == Reason::blocked) continue;  // the segment says what for
    segment.when.end = mark.when.start;
    take(segment);
    take({.when = {now_, std::min(mark.when.end, end)},
          .reason = mark.reason,
          .op = segment.op,
          .call = segment.call,
          .thread = thread_.number});
  }
  segment.when.end = end;
  take(segment);
}

// The same, in one segment for each place that the thread went through.
void HostLane::take_by_place(Segment segment) {
  const Time end = segment.when.end;
  for (const Time change :
       analysis_->host_spans().changes_in({thread_.process, segment.thread}, {now_, end})) {
    segment.when.end = std::min(change, end);
    take(segment);
  }
  segment.when.end = end;
  take(segment);
}

// Recording's cost lies in a launch call and around it. It is taken from the call first, and then from what
// follows.
void HostLane::take_overhead(Time until, const Segment& like) {
  const Nanos part = std::min(overhead_left_, until - now_);
  if (part <= Nanos{}) return;
  overhead_left_ -= part;
  take({.when = {now_, now_ + part}, .reason = Reason::profiler, .op = like.op, .goes_with_launch = true});
}

JobGraph::MomentId HostLane::reach() {
  moment_ = graph_->add(now_, {moment_}, since_moment_);
  since_moment_.clear();
  return moment_;
}

// The thread stood still until the op ended, or until the end of `wait` if that is sooner.
void HostLane::wait_for(const Op& op, const Segment& wait) {
  const Time until = std::min(op.ran.end, wait.when.end);
  const Maybe<JobGraph::MomentId> end = ops_->end_of(op);
  const Time origin = graph_->time_of(JobGraph::origin);
  if (until <= now_) return;
  if (!wait.stays) stall_ = {{.reason = wait.reason, .call = wait.call}, until - now_};
  const JobGraph::MomentId before = reach();
  const std::optional<Reason> lifted_without = wait.stays ? std::nullopt : std::optional(wait.reason);
  if (!end) graph_->note({before, &op, lifted_without});
  if (!end && until > origin) {
    take({{now_, until}, Reason::contention, Cause::host_sync, ops_->is_related(op), nullptr, &op});
    reach();
    return;
  }
  moment_ = graph_->add(until, {end.value_or(JobGraph::origin), lifted_without}, {});
  graph_->add_bound({before});
  now_ = until;
}

void HostLane::add_plain_work(Interval when, const Op* next) {
  Segment work{.when = when, .reason = Reason::launch_bound, .op = next, .thread = thread_.number};
  // A job that launches nothing is not bound by its launches, however short it is.
  const bool is_long = when.length() >= long_work_ || (job_->ops.empty() && job_->id != absent_as<JobId>);
  // Samples can name the work itself. The sync keeps its gain all the same.
  const bool is_named = when.length() >= long_host_work && analysis_->host_spans().is_sampled(thread_);
  if (stall_ && (!is_long || (when.length() <= stall_->waited && !is_named))) {
    std::tie(work.reason, work.call, work.stays) = std::tuple(stall_->idle.reason, stall_->idle.call, true);
  } else if (is_long) {
    const bool has_calls = analysis_->trace().provenance.evidence.contains(evidence::blocking_calls);
    work.reason = has_calls ? Reason::host_code : Reason::unknown;
  }
  if (work.reason == Reason::host_code) {
    take_by_place(work);
    return;
  }
  if (work.reason == Reason::launch_bound) take_overhead(when.end, work);
  take(work);
}

// The parts of the thread's own work whose reason the trace states. While it sleeps until another thread
// hands the job over to it, they are that thread's.
std::vector<Segment> HostLane::marked_work(ThreadKey before, Interval when) const {
  const HostSpans& spans = analysis_->host_spans();
  const auto cut = [](const Mark& mark, Interval to, ThreadKey thread) {
    return Segment{.when = {std::max(mark.when.start, to.start), std::min(mark.when.end, to.end)},
                   .reason = mark.reason,
                   .thread = thread.number};
  };
  const ThreadKey other = before != thread_ ? before : job_->thread;
  std::vector<Segment> marked;
  for (const Mark& mark : spans.marks_in(thread_, when)) {
    const Segment own = cut(mark, when, thread_);
    if (mark.reason != Reason::blocked || other == thread_) {
      marked.push_back(own);
      continue;
    }
    // If both sleep, the one that does not wait on a lock is not waiting for the other.
    const bool is_own = spans.place_of(thread_, own.when, own.reason, {}).sleep != ThreadState::on_lock;
    for (const Mark& theirs : spans.marks_in(other, own.when)) {
      const bool both_sleep = theirs.reason == Reason::blocked;
      if (both_sleep && !is_own && before != thread_ && when.length() < long_host_work)
        continue;  // one wakes the other
      marked.push_back(cut(theirs, own.when, is_own && both_sleep ? thread_ : other));
    }
  }
  return marked;
}

bool HostLane::is_wait_on_a_lock(const Segment& asleep) const {
  return analysis_->host_spans().may_wait_for_gpu({thread_.process, asleep.thread},
                                                  {asleep.when, asleep.reason});
}

// Whether the thread slept on a lock until the job's last op had ended, as JAX does to wait for a result.
bool HostLane::waited_for_last_op(const Segment& asleep) const {
  const Op* last = ops_->last();
  return last != nullptr && abs(asleep.when.end - last->ran.end) <= long_host_work &&
         is_wait_on_a_lock(asleep);
}

void HostLane::add_own_work(ThreadKey thread, Time until, const Op* next, bool may_poll) {
  // Once the job's thread is awake again, its worker serves others.
  if (const Service* service = job_->service;
      service != nullptr && thread != thread_ && thread == job_->thread && until > service->asleep.end) {
    if (now_ < service->asleep.end) add_own_work(thread_, service->asleep.end, next, false);
    thread_ = thread;
  }
  for (Segment marked : marked_work(std::exchange(thread_, thread), {now_, until})) {
    // JAX's thread sleeps on for a while after the download that it waited for.
    if (stall_ && stall_->idle.reason == Reason::sync && marked.when.length() <= stall_->waited &&
        is_wait_on_a_lock(marked))
      continue;
    const Nanos before = marked.when.start - now_;
    if (marked.reason != Reason::compile || before < least_compilation || marked.when.length() > before)
      add_plain_work({now_, marked.when.start}, next);
    marked.op = next;
    if (waited_for_last_op(marked)) {
      // A wait that nothing is launched after is how the job ends.
      std::tie(marked.reason, marked.stays) = std::pair(Reason::sync, next == nullptr);
      wait_for(*ops_->last(), marked);
    }
    if (marked.reason == Reason::blocked) {
      take_by_place(marked);
    } else {
      take(marked);
    }
  }
  // A thread that goes on just as the job's last op ends was waiting for it, in a way that left no record.
  const Op* last = ops_->last();
  const Nanos waited = last == nullptr ? Nanos{} : last->ran.end - now_;
  if (may_poll && waited >= least_long_work && last->ran.end <= until &&
      until - last->ran.end <= std::min<Nanos>(waited / 10, 300us))
    wait_for(*last, {.when = {now_, until}, .reason = Reason::sync});
  add_plain_work({now_, until}, next);
}

// The part of a blocking call in which it waited, and the part after that.
void HostLane::add_return(NodeId node, Interval call, Reason reason, bool is_needed) {
  const Trace& trace = analysis_->trace();
  const Graph& graph = analysis_->graph();
  if (analysis_->host_spans().is_tuning(thread_, call.start))
    std::tie(reason, is_needed) = std::pair(Reason::compile, false);
  Segment rest{.when = call, .reason = reason, .stays = is_needed, .call = node};
  if (const Edge* last = graph.last_edge(node, EdgeKind::call_return)) {
    wait_for(*op_at(trace, last->from), rest);
    reach();
    for (const Edge edge : graph.edges_into(node)) {
      const Op* op = edge.kind == EdgeKind::call_return ? op_at(trace, edge.from) : nullptr;
      if (op != nullptr && ops_->end_of(*op))
        graph_->add_bound({*ops_->end_of(*op), is_needed ? std::nullopt : std::optional(reason)});
    }
  }
  const Edge* queued = graph.queued_call(node);
  const Call* own = call_at(trace, node);
  if (queued != nullptr && call.end - now_ > ordinary_call) {
    rest = held_by(*queued, call);
  } else if (reason == Reason::sync && call.end - now_ > std::max(long_work_, longest_switch) &&
             (own == nullptr || own->kind != CallKind::poll)) {
    // A sync has nothing of its own to do that takes this long. A poll may sleep between its queries.
    std::tie(rest.reason, rest.stays) = std::pair(Reason::unknown, false);
  }
  take_marked(rest, thread_);
}

void HostLane::add_call(const Call& call, bool is_needed) {
  add_own_work({thread_.process, call.thread}, call.ran.start, nullptr, false);
  const NodeId node = node_of(analysis_->trace(), call);
  const bool is_hidden_sync =
      call.kind == CallKind::setup && analysis_->graph().last_edge(node, EdgeKind::call_return) != nullptr;
  add_return(node, call.ran, is_hidden_sync ? Reason::sync : reason_of_call(call.kind),
             is_sync(call.kind) && is_needed);
}

// A launch call that took longer than an ordinary one, and does not wait for its own copy.
void HostLane::add_slow_launch(const Op& op) {
  const Trace& trace = analysis_->trace();
  const Interval call = *op.launch;
  Segment rest{.when = call, .reason = Reason::unknown, .op = &op, .call = launch_node_of(trace, op)};
  const std::vector<const Call*> inside = analysis_->processes().calls_in(op, call);
  const auto holds = [&](CallKind kind) { return std::ranges::count(inside, kind, &Call::kind) > 0; };
  const Backlog& backlog = analysis_->graph().backlog();
  const bool may_load = op.kind == OpKind::kernel && backlog.is_first_of_its_name(op) &&
                        call.length() > 10 * ordinary_call &&
                        !trace.provenance.evidence.contains(evidence::overheads);
  if (holds(CallKind::module_load) || may_load) {
    rest.reason = Reason::compile;
  } else if (op.in_graph || op.kind == OpKind::graph || holds(CallKind::queue_full) || backlog.is_deep(op)) {
    // A full queue takes the launch when some op has ended.
    const std::vector<const Op*> ended = analysis_->processes().ended_by(op, call.end);
    const bool is_full = holds(CallKind::queue_full) || (backlog.is_deep(op) && !op.in_graph);
    if (is_full && !ended.empty()) wait_for(*ended.front(), {.when = call, .stays = true});
    rest.reason = Reason::launch_bound;
  }
  // PyTorch's files do not say on which thread an overhead was.
  const ThreadKey any{thread_.process};
  take_marked(rest, analysis_->host_spans().marks_in(any, call).empty() ? thread_ : any);
}

void HostLane::add_launch(std::span<const Op* const> ops) {
  const Op& op = *ops.front();
  const Interval call = *op.launch;
  const NodeId node = launch_node_of(analysis_->trace(), op);
  const Op* last = ops_->last();
  const bool is_fetched = op.direction == CopyDirection::to_host && last != nullptr &&
                          op.thread != last->thread && last->ran.end <= call.start;
  const Time asked = now_;
  if (is_fetched) {
    // Another thread downloads a result when it is ready, and the thread that asked for it waits for both.
    const Segment wait{.when = {now_, call.start},
                       .reason = Reason::sync,
                       .stays = copy_is_needed_,
                       .op = &op,
                       .call = node};
    wait_for(*last, wait);
    take_marked(wait, thread_);
  }
  add_own_work({thread_.process, op.thread}, call.start, &op, true);
  const JobGraph::MomentId launch = reach();
  for (const Op* each : ops) ops_->add(*each, launch, stall_ ? &stall_->idle : nullptr);
  stall_.reset();

  const bool blocks = analysis_->graph().last_edge(node, EdgeKind::call_return) != nullptr;
  // An upload need not wait if its memory is pinned, but a download's result is needed all the same.
  const bool uploads = is_pageable_transfer(op) && op.direction != CopyDirection::to_host;
  if (blocks && (uploads || op.direction == CopyDirection::to_host || call.length() > ordinary_start)) {
    add_return(node, call, uploads ? Reason::pageable : Reason::sync, !uploads && copy_is_needed_);
  } else if (is_pageable_transfer(op)) {
    take({.when = call, .reason = Reason::pageable, .op = &op, .call = node});
  } else if (call.length() > ordinary_call) {
    add_slow_launch(op);
  } else {
    const Segment launching{.when = call, .reason = Reason::launch_bound, .op = &op, .call = node};
    overhead_left_ = analysis_->trace().processes[thread_.process].launch_overhead.value_or(Nanos{});
    take_overhead(call.end, launching);
    take_marked(launching, thread_);
  }
  // The thread that asked wakes up some time after the copy, and leaves no record of when.
  if (is_fetched && !copy_is_needed_)
    stall_ = {{.reason = Reason::sync, .call = node}, now_ - asked + long_host_work};
}

void HostLane::hand_over(const Service& service) {
  const HostSpans& spans = analysis_->host_spans();
  // The thread may have waited for something else first.
  const Time asleep = std::max(now_, service.asleep.start);
  const std::vector<Time> changes = spans.changes_in(job_->thread, {asleep, service.turn.start});
  add_own_work(job_->thread, changes.empty() ? asleep : changes.back(), nullptr, false);
  thread_ = service.worker;
  if (service.ahead == nullptr) return;
  // Behind short ops, it is the worker's own code that takes the time.
  const bool is_on_host =
      service.ahead_on_gpu < (service.free_at - service.asleep.start) / 2 && spans.is_sampled(thread_);
  const auto queue_until = [&](Time until) {
    Segment queue{.when = {now_, until}, .reason = Reason::contention, .cause = Cause::host_busy};
    if (is_on_host) {
      queue.thread = thread_.number;
    } else {
      queue.blocker = service.ahead;
    }
    take(queue);
  };
  // What holds up the worker holds up those that wait for it.
  for (const Mark& mark : spans.marks_in(thread_, {now_, service.free_at})) {
    const bool is_stall = mark.reason == Reason::profiler || mark.when.length() >= long_host_work;
    if (!is_stall || spans.may_wait_for_gpu(thread_, mark)) continue;
    queue_until(mark.when.start);
    take({.when = {now_, std::min(mark.when.end, service.free_at)},
          .reason = mark.reason,
          .thread = thread_.number});
  }
  queue_until(service.free_at);
}

void HostLane::add_unlaunched(const Op& op) {
  ops_->add(op, moment_ == JobGraph::host_start ? Maybe<JobGraph::MomentId>() : moment_, nullptr);
}

JobGraph::MomentId HostLane::close(bool is_waiting) {
  // A range that closes just after the job's last op was waiting for it.
  const Op* last = ops_->last();
  if (last != nullptr && last->ran.end > now_ && last->ran.end <= job_->close &&
      (is_waiting || job_->close - last->ran.end <=
                         std::clamp<Nanos>((last->ran.end - now_) / 2, ordinary_call, longest_switch))) {
    Segment rest{
        .when = {now_, job_->close}, .reason = Reason::sync, .stays = true, .thread = job_->thread.number};
    wait_for(*last, rest);
    if (job_->close - now_ > longest_switch)
      std::tie(rest.reason, rest.stays) = std::pair(Reason::unknown, false);
    take(rest);
  }
  add_own_work(job_->thread, job_->close, nullptr, false);
  return reach();
}

}  // namespace gpuwait
