#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A block needs its threads, registers, shared memory and a slot on one SM, and running blocks are never
// evicted.
void charge_sm_full(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel) return;
  const Stretches& full = timeline.residency(op).without_room(op);
  for (const Interval& open : ledger.open_parts(ready))
    charge_each(full.by_blocker(open), {.cause = Cause::sm_full}, ledger);
}

}  // namespace gpuwait
