#include <map>
#include <utility>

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
    // The earlier ones are shared out among the contexts as those are.
    std::map<std::optional<ContextKey>, std::pair<const Op*, Nanos>> shares;
    Nanos all{};
    for (const Stretch& turn : turns) {
      for (const auto& [when, other] : timeline.by_context(op, turn.when)) {
        auto& share =
            shares[other == nullptr ? std::nullopt : std::optional(timeline.index().context_of(*other))];
        share = {other, share.second + when.length()};
        all += when.length();
      }
    }
    const Nanos earlier = others.length_in({ready.start, turns.front().when.start});
    for (Time from = ready.start; const auto& [context, share] : shares) {
      const Time to = from + std::chrono::duration_cast<Nanos>(earlier * (1.0 * share.second / all));
      ledger.charge({Cause::time_slice,
                     {std::exchange(from, to), to},
                     share.first,
                     Confidence::inferred,
                     "many turns together: the length is their sum, and the place nominal"});
    }
  }
  for (const Stretch& turn : turns) {
    charge_each(timeline.by_context(op, turn.when),
                {.cause = Cause::time_slice,
                 .confidence = shown ? Confidence::observed : Confidence::inferred,
                 .detail = shown ? "" : "estimated: the trace has no context switches"},
                ledger);
  }
}

void charge_time_off_gpu(const Op& op, Timeline& timeline, Ledger& ledger) {
  const bool shown = timeline.shows_turns(op);
  for (const Gap* gap : timeline.index().gaps_of(op)) {
    for (const auto& [when, other] : timeline.by_context(op, gap->off)) {
      std::string_view detail = other == nullptr ? "no kernel in the trace had the GPU meanwhile" : "";
      if (!shown)
        detail =
            "estimated: the trace has no context switches, so the length is approximate and the place "
            "nominal";
      ledger.charge(
          {Cause::time_slice, when, other, shown ? Confidence::observed : Confidence::inferred, detail});
    }
  }
}

}  // namespace gpuwait
