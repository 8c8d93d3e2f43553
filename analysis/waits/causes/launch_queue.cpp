#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A launch call waits while the command queue is full, or while another thread's call holds a driver lock.
void charge_full_queue(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (!op.launch || op.launch->length() <= ordinary_start) return;
  const Interval call = *op.launch;
  // The queue has room again when work ends.
  const Op* front = timeline.backlog().queue_front(op);
  const std::vector<const Op*> ended = timeline.processes().ended_by(op, call.end + jitter);
  const Op* drained = !ended.empty() && ended.front()->ran.end > call.start ? front : nullptr;
  bool recorded = false;
  for (const Call* inside : timeline.processes().calls_in(op, call)) {
    recorded = recorded || inside->kind == CallKind::queue_full || inside->kind == CallKind::module_load;
    if (inside->kind == CallKind::queue_full)
      ledger.charge({Cause::launch_queue, inside->ran, drained, Confidence::observed, "a full command queue",
                     node_of(timeline.trace(), *inside)});
  }
  if (recorded || call.length() <= ordinary_call || is_blocking_copy(op) || op.in_graph) return;
  if (timeline.backlog().is_deep(op) && drained != nullptr) {
    ledger.charge({Cause::launch_queue, call, drained, Confidence::inferred, "a full command queue"});
    return;
  }
  for (const Call* other : timeline.processes().calls_ended_by(op, call.end + ordinary_call)) {
    const bool locks = is_memory_call(other->kind) || other->kind == CallKind::module_load;
    if (!locks || other->thread == op.thread || !other->thread ||
        other->ran.start > call.start + ordinary_start || other->ran.end < call.end - ordinary_call)
      continue;
    ledger.charge({Cause::launch_queue, call, nullptr, Confidence::inferred,
                   "a driver lock, which another thread held to allocate, free or load",
                   node_of(timeline.trace(), *other)});
  }
}

}  // namespace gpuwait
