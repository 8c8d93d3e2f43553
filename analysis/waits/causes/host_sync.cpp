#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// A sync of unknown scope, or of the whole device, returned when the last op that it can have meant ended.
const Op* last_to_end_in(const Call& call, const Op& op, const Timeline& timeline) {
  for (const Op* other : timeline.ended_by(op, call.ran.end + jitter)) {
    if (outstanding_from(*other) < call.ran.start) return other;
  }
  return nullptr;
}

void charge_call(const Call& call, const Op& op, const Timeline& timeline, Ledger& ledger) {
  const Op* awaited = timeline.awaited_by(call);
  const bool linked = call.kind != CallKind::memory && awaited != nullptr;
  if (call.kind != CallKind::memory && !linked && !call.stream && !call.record)
    awaited = last_to_end_in(call, op, timeline);
  if (awaited == nullptr || awaited->ran.end <= call.ran.start || awaited->ran.end > call.ran.end + prompt)
    return;
  // An allocation can be slow by itself, while unrelated work ends.
  if (call.kind == CallKind::memory && awaited->ran.end < call.ran.start + call.ran.length() / 2) return;
  const bool certain = linked || call.kind == CallKind::device_sync;
  ledger.charge({Cause::host_sync, call.ran, awaited, certain ? Confidence::observed : Confidence::inferred,
                 timeline.trace().names[call.name]});
}

}  // namespace

// The thread sat in a call that waits for the GPU: a sync, a free, or a copy that blocks.
void charge_host_sync(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Op* copy = timeline.links(op).on_thread;
  if (copy != nullptr && copy->launch && is_blocking_copy(*copy) &&
      (copy->pageable == true || copy->launch->end + jitter >= copy->ran.end) &&
      copy->launch->length() > prompt) {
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
    if (call->kind <= CallKind::memory && call->thread == op.thread) charge_call(*call, op, timeline, ledger);
  }
}

}  // namespace gpuwait
