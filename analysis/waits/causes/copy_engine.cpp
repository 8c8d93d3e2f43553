#include "analysis/waits/rules.hpp"

namespace gpuwait {

// Copies in one direction are served in order, whatever their priority. One that starts in the middle of
// another did not wait for it.
void charge_copy_engine(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::copy) return;
  const Stretches& copies = timeline.copies_like(op);
  const Op* last = copies.op_in({op.ran.start - ordinary_start, op.ran.start - Nanos(1)});
  if (last == nullptr || last->stream == op.stream || !started_upon(op, last->ran.end)) return;
  for (Stretch stretch : copies.by_blocker(ready, 1)) {
    stretch.when.end = std::min(stretch.when.end, last->ran.end);
    ledger.charge({Cause::copy_engine, stretch.when, stretch.op});
  }
}

}  // namespace gpuwait
