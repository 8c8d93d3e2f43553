#include "analysis/path/segment.hpp"

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

Reason reason_of_node(const Trace& trace, NodeId node) {
  if (const Op* copy = op_launched_at(trace, node))
    return is_pageable_transfer(*copy) ? Reason::pageable : Reason::sync;
  return reason_of_call(call_at(trace, node)->kind);
}

Reason reason_of_host_work(const Analysis& analysis, const Op& op, Interval when) {
  const Time middle = when.start + when.length() / 2;
  for (const Mark& mark :
       analysis.host_spans().marks_in(thread_of(analysis.trace(), op), {middle, middle + Nanos(1)})) {
    if (mark.when.length() >= when.length() / 2) return mark.reason;
  }
  return when.length() >= long_host_work ? Reason::host_code : Reason::launch_bound;
}

}  // namespace

Reason reason_of_call(CallKind kind) {
  if (is_memory_call(kind)) return Reason::allocation;
  if (kind == CallKind::module_load || kind == CallKind::graph_build) return Reason::compile;
  if (kind == CallKind::prefetch) return Reason::copy;
  if (kind == CallKind::setup || kind == CallKind::other) return Reason::host_code;
  return is_sync(kind) ? Reason::sync : Reason::contention;
}

bool is_pageable_transfer(const Op& op) {
  // Up to this size the driver puts the data into the command stream, or a buffer of its own, at once.
  constexpr std::int64_t inline_bytes = 64 << 10;
  return op.pageable == true && op.bytes.value_or(inline_bytes + 1) > inline_bytes;
}

Reason reason_of(const Analysis& analysis, const Op& op, const Wait& wait) {
  switch (wait.cause) {
    case Cause::launch:
      return is_pageable_transfer(op) ? Reason::pageable : Reason::launch_bound;
    case Cause::module_load:
      return Reason::compile;
    case Cause::profiler:
      return Reason::profiler;
    case Cause::host_busy:
      return wait.host_blocker ? reason_of_node(analysis.trace(), *wait.host_blocker)
                               : reason_of_host_work(analysis, op, wait.when);
    case Cause::host_function:
      return Reason::host_code;
    case Cause::page_fault:
      return Reason::page_fault;
    case Cause::throttled:
      return Reason::throttled;
    case Cause::stream_order:
      return wait.blocker->is_migration ? Reason::copy : Reason::contention;
    case Cause::host_sync:
    case Cause::launch_queue:
      return wait.host_blocker ? reason_of_node(analysis.trace(), *wait.host_blocker) : Reason::contention;
    case Cause::unknown:
      if (wait.blocker != nullptr) return Reason::contention;
      return is_pageable_transfer(op) && wait.phase == Phase::queued ? Reason::pageable : Reason::unknown;
    default:
      return Reason::contention;
  }
}

Place place_of(const Analysis& analysis, ThreadKey thread, const Segment& segment) {
  const Trace& trace = analysis.trace();
  const HostSpans& spans = analysis.host_spans();
  if (segment.reason == Reason::contention && segment.blocker != nullptr)
    return {.what = segment.blocker->name, .process = trace.streams[segment.blocker->stream].process};
  if (!segment.call && !segment.thread) return {segment.op != nullptr ? segment.op->name : Maybe<NameId>()};

  ThreadKey own{thread.process, segment.thread};
  Maybe<NameId> called;
  if (const Call* call = segment.call ? call_at(trace, *segment.call) : nullptr) {
    std::tie(own.number, called) = std::tie(call->thread, call->name);
  } else if (segment.call) {
    const Op* op = op_launched_at(trace, *segment.call);
    std::tie(own.number, called) = std::tie(op->thread, op->call);
  }
  const Interval when = segment.call ? interval_of(trace, *segment.call) : segment.when;
  Place place = spans.place_of(own, when, segment.reason, called);
  // A thread that works for the job has no code of the user's on its stack, and the job's own thread waits in
  // it.
  if (!place.line && own != thread && segment.reason != Reason::gil) {
    Place waiting = spans.place_of(thread, when, segment.reason, {});
    waiting.in_cudnn_search = place.in_cudnn_search;
    if (waiting.line) return waiting;
    if (!place.site)
      std::tie(place.site, place.site_is_numbered) = std::tie(waiting.site, waiting.site_is_numbered);
  }
  return place;
}

}  // namespace gpuwait
