#include "analysis/waits/rules.hpp"

namespace gpuwait {

// Streams share hardware queues, and an op that waits for earlier work blocks all behind it in its queue.
void charge_channel(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (const Op* ahead = timeline.graph().last_before(op, EdgeKind::channel)) {
    ledger.charge(
        {Cause::channel, held_until(op, timeline.graph().released(*ahead)), ahead, Confidence::observed});
  }
}

// The op got going along with an earlier one of another stream, which had been blocked until then.
std::optional<Hold> suspect_channel(const Op& op, const Timeline& timeline) {
  if (op.channel) return std::nullopt;
  for (const Op* other : timeline.processes().started_by(op, op.ran.start + jitter)) {
    const Time released = timeline.graph().released(*other);
    if (other->stream == op.stream || !is_last_launched_before(*other, op, timeline)) continue;
    if (!started_upon(op, released)) continue;
    return Hold{Cause::channel, held_until(op, released), other, Confidence::inferred,
                "the trace has no channel ids"};
  }
  return std::nullopt;
}

}  // namespace gpuwait
