#include "analysis/waits/rules.hpp"

namespace gpuwait {

// Without MPS, contexts take turns on the SMs. A copy needs its context's turn only if it is done there,
// which shows in its starting when the other's turn is over.
void charge_time_slice(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (ready.length() <= ordinary_start) return;
  constexpr std::size_t most_turns = 32;
  const Stretches& others = timeline.others_turns(op);
  const std::vector<Stretch> turns = others.within(ready, most_turns);
  if (turns.empty()) return;
  if (op.kind == OpKind::copy) {
    const Interval turn = timeline.others_turns(op).around(turns.back().when.start).value_or(ready);
    if (turn.end > op.ran.start + longest_switch || op.ran.start > turn.end + longest_switch) return;
    ledger.charge(
        {Cause::time_slice, {turns.back().when.start, op.ran.start}, turns.back().op, Confidence::inferred});
    return;
  }
  const bool shown = timeline.shows_turns(op);
  if (turns.size() == most_turns) {
    const Interval earlier{ready.start, turns.front().when.start};
    ledger.charge({Cause::time_slice,
                   {ready.start, ready.start + others.length_in(earlier)},
                   turns.front().op,
                   Confidence::inferred,
                   "many turns together: the length is their sum, and the place nominal"});
  }
  charge_each(turns,
              {.cause = Cause::time_slice,
               .confidence = shown ? Confidence::observed : Confidence::inferred,
               .detail = shown ? "" : "estimated: the trace has no context switches"},
              ledger);
}

}  // namespace gpuwait
