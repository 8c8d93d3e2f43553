#include "analysis/waits/rules.hpp"

namespace gpuwait {

// The legacy default stream and blocking streams take turns, in launch order.
void charge_default_stream(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (const Op* earlier = timeline.graph().last_before(op, EdgeKind::default_stream)) {
    ledger.charge({Cause::default_stream, held_until(op, earlier->ran.end), earlier, Confidence::observed});
  }
}

// Profilers give the first context's default stream the number 7.
std::optional<Hold> suspect_default_stream(const Op& op, const Timeline& timeline) {
  const auto is_default = [](const Stream& stream) {
    return stream.kind ? stream.kind == StreamKind::legacy_default : stream.number == 7U;
  };
  const Stream& own = timeline.stream_of(op);
  for (const Op* earlier : timeline.processes().ended_by(op, op.ran.start + jitter)) {
    if (!started_upon(op, earlier->ran.end)) break;
    const Stream& other = timeline.stream_of(*earlier);
    if (is_default(own) == is_default(other) || (is_default(own) ? other : own).kind) continue;
    if (!is_last_launched_before(*earlier, op, timeline)) continue;
    return Hold{Cause::default_stream, held_until(op, earlier->ran.end), earlier, Confidence::inferred,
                "the trace has no stream kinds"};
  }
  return std::nullopt;
}

}  // namespace gpuwait
