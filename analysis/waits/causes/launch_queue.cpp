#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// Well below what a command queue holds, and far above what a program has in flight by chance.
constexpr std::int32_t deep_queue = 256;

}  // namespace

// A launch call waits while the command queue is full, or while another thread's call holds a driver lock.
void charge_full_queue(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (!op.launch || op.launch->length() <= ordinary_start) return;
  const Interval call = *op.launch;
  // The queue has room again when work ends.
  const Op* front = timeline.queue_front(op);
  const std::vector<const Op*> ended = timeline.ended_by(op, call.end + jitter);
  const Op* drained = !ended.empty() && ended.front()->ran.end > call.start ? front : nullptr;
  bool recorded = false;
  for (const Call* inside : timeline.calls_in(op, call)) {
    recorded = recorded || inside->kind == CallKind::queue_full || inside->kind == CallKind::module_load;
    if (inside->kind == CallKind::queue_full)
      ledger.charge(
          {Cause::launch_queue, inside->ran, drained, Confidence::observed, "a full command queue"});
  }
  if (recorded || call.length() <= ordinary_call || is_blocking_copy(op) || op.in_graph) return;
  if (timeline.links(op).outstanding >= deep_queue && drained != nullptr) {
    ledger.charge({Cause::launch_queue, call, drained, Confidence::inferred, "a full command queue"});
    return;
  }
  for (const Call* other : timeline.calls_ended_by(op, call.end + ordinary_call)) {
    const bool locks = is_memory_call(other->kind) || other->kind == CallKind::module_load;
    if (!locks || other->thread == op.thread || !other->thread ||
        other->ran.start > call.start + ordinary_start || other->ran.end < call.end - ordinary_call)
      continue;
    ledger.charge({Cause::launch_queue, call, nullptr, Confidence::inferred,
                   "a driver lock, which another thread held to allocate, free or load"});
  }
}

}  // namespace gpuwait
