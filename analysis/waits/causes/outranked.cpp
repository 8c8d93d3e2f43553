#include "analysis/waits/rules.hpp"

namespace gpuwait {

// No block is placed while a kernel of higher priority has blocks to place, even one that does not fit yet.
void charge_outranked(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  const std::optional<int> priority = timeline.trace().priority_of(op);
  if (op.kind != OpKind::kernel || !priority) return;
  Residency& residency = timeline.residency(op);
  for (const Stretch& stretch : residency.placing_above(*priority).by_blocker(ready)) {
    // One that was still placing blocks long after the op began did not hold it: they have different SMs.
    if (stretch.op == nullptr ||
        residency.placing(*stretch.op).end > op.ran.start + residency.wave_time(*stretch.op) + jitter)
      continue;
    ledger.charge({Cause::outranked, stretch.when, stretch.op,
                   stretch.op->probe ? Confidence::observed : Confidence::inferred});
  }
}

// That holds for a kernel that has started too, as long as it has blocks left to place.
void charge_starved(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel || op.ran.length() <= ordinary_start || !timeline.can_be_outranked(op) ||
      timeline.index().work_of(op) == nullptr)
    return;
  charge_each(timeline.residency(op).starved(op), {.cause = Cause::outranked}, ledger);
}

}  // namespace gpuwait
