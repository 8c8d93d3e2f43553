#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

// Whether an event can have been recorded after `other`, for the wait.
bool can_be_awaited(const Op& other, const Op& op, const Call& wait, Timeline& timeline) {
  if (other.stream == op.stream || outstanding_from(other) > wait.ran.start) return false;
  const Op* next = timeline.links(other).next_in_stream;
  const Time latest = next == nullptr ? wait.ran.end : std::min(wait.ran.end, outstanding_from(*next));
  const std::optional<bool> recorded =
      timeline.recorded_event_in(op, {other.launch ? other.launch->start : Time::min(), latest});
  if (recorded) return *recorded;
  return op.kind != OpKind::kernel ||
         timeline.residency(op).without_room(op).within({op.ran.start - prompt, op.ran.start}).empty();
}

// Of the ops that ended just as this one started, the one launched last: a record follows its op closely.
const Op* fits_unlinked(const Op& op, const Call& wait, Timeline& timeline) {
  const Op* best = nullptr;
  for (const Op* other : timeline.ended_by(op, op.ran.start + jitter)) {
    if (!started_upon(op, other->ran.end)) break;
    if (best != nullptr && outstanding_from(*other) <= outstanding_from(*best)) continue;
    if (can_be_awaited(*other, op, wait, timeline)) best = other;
  }
  return best;
}

}  // namespace

// A stream that waits for an event waits for all that came before the event's record.
void charge_event_wait(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Links& links = timeline.links(op);
  if (const Op* awaited = links.by_event) {
    ledger.charge({Cause::event_wait, held_until(op, awaited->ran.end), awaited, Confidence::observed});
  }
  if (links.unlinked_wait == nullptr || op.ran.start - std::max(links.released, arrival_of(op)) <= jitter)
    return;
  if (const Op* awaited = fits_unlinked(op, *links.unlinked_wait, timeline)) {
    ledger.charge({Cause::event_wait, held_until(op, awaited->ran.end), awaited, Confidence::inferred,
                   "the trace does not link the wait to its event"});
  }
}

}  // namespace gpuwait
