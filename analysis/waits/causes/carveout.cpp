#include "analysis/waits/rules.hpp"

namespace gpuwait {

// An SM changes its split between shared memory and cache only when it is empty.
void charge_carveout(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel || !op.shape) return;
  const bool recorded = timeline.trace().shapes[*op.shape].carveout.has_value();
  charge_each(timeline.residency(op).with_wrong_split(op).within(ready),
              {.cause = Cause::carveout,
               .detail = recorded ? "" : "from the kernels' needs: the trace has no carve-outs"},
              ledger);
}

}  // namespace gpuwait
