#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// A sync of unknown scope, or of the whole device, returned when the last op that it can have meant ended.
// That is most likely the thread's own, and then one on the GPU that the thread goes on to use.
const Op* last_to_end_in(const Call& call, const Op& op, const Timeline& timeline) {
  const auto ends_it = [&](const Op* other, Nanos patience) {
    return other != nullptr && outstanding_from(*other) < call.ran.start && other->ran.end > call.ran.start &&
           other->ran.end <= call.ran.end + jitter && call.ran.end - other->ran.end <= patience;
  };
  const Op* own = timeline.links(op).on_thread;
  if (call.kind != CallKind::device_sync && ends_it(own, ordinary_start)) return own;
  for (const Nanos patience : {ordinary_call, Nanos::max()}) {
    for (const Op* other : timeline.ended_by(op, call.ran.end + jitter)) {
      if (ends_it(other, patience)) return other;
    }
    if (const Op* other = timeline.last_ended_anywhere(op, call.ran.end + jitter); ends_it(other, patience))
      return other;
  }
  return nullptr;
}

void charge_call(const Call& call, const Op& op, const Timeline& timeline, Ledger& ledger) {
  const Op* awaited =
      is_memory_call(call.kind) ? timeline.last_launched_work(op, call.ran.start) : timeline.awaited_by(call);
  const bool linked = is_sync(call.kind) && awaited != nullptr;
  if (is_sync(call.kind) && !linked && !call.stream && !call.record)
    awaited = last_to_end_in(call, op, timeline);
  if (awaited == nullptr || awaited->ran.end <= call.ran.start ||
      awaited->ran.end > call.ran.end + ordinary_start)
    return;
  // These can be slow by themselves, while unrelated work ends. A free does its own work after it has waited.
  const std::string& name = timeline.trace().names[call.name];
  const Nanos own_work = call.kind != CallKind::allocation ? call.ran.length() / 2
                                                           : std::min(call.ran.length() / 2, longest_switch);
  if (is_memory_call(call.kind) && awaited->ran.end < call.ran.end - own_work) return;
  const bool certain = linked || call.kind == CallKind::device_sync;
  ledger.charge(
      {Cause::host_sync, call.ran, awaited, certain ? Confidence::observed : Confidence::inferred, name});
}

}  // namespace

// The thread sat in a call that waits for the GPU: a sync, a free, or a copy that blocks.
void charge_host_sync(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Op* copy = timeline.links(op).on_thread;
  if (copy != nullptr && copy->launch && is_blocking_copy(*copy) &&
      (copy->pageable == true || copy->launch->end + jitter >= copy->ran.end) &&
      copy->launch->length() > ordinary_start) {
    const std::string_view detail =
        copy->pageable == true ? "a copy of pageable memory" : "a synchronous copy";
    const Links& before = timeline.links(*copy);
    for (const Op* earlier : {before.in_stream, before.by_event, before.by_default_stream}) {
      if (earlier != nullptr)
        ledger.charge(
            {Cause::host_sync, held_until(*copy, earlier->ran.end), earlier, Confidence::observed, detail});
    }
    ledger.charge({Cause::host_sync, *copy->launch, copy, Confidence::observed, detail});
  }
  const Time since =
      copy == nullptr ? ledger.span().start : std::min(outstanding_from(*copy), ledger.span().start);
  for (const Call* call : timeline.calls_in(op, {since, ledger.span().end})) {
    if ((is_sync(call->kind) || is_memory_call(call->kind)) && call->thread == op.thread)
      charge_call(*call, op, timeline, ledger);
  }
}

}  // namespace gpuwait
