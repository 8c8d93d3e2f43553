#include "analysis/waits/rules.hpp"

namespace gpuwait {

// An SM changes its split between shared memory and cache only when it is empty.
void charge_carveout(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel || !op.shape) return;
  const bool recorded = timeline.trace().shapes[*op.shape].carveout.has_value();
  const std::vector<Stretch> stretches = timeline.residency(op).with_wrong_split(op).by_blocker(ready);
  // No SM empties in the middle of a single wave, so an op that started then could have done so all along.
  const Op* last = stretches.empty() ? nullptr : stretches.back().op;
  if (last != nullptr && timeline.residency(op).wave_time(*last) == last->ran.length() &&
      last->ran.end - op.ran.start > std::max(ordinary_start, last->ran.length() / 10))
    return;
  charge_each(stretches,
              {.cause = Cause::carveout,
               .detail = recorded ? "" : "from the kernels' needs: the trace has no carve-outs"},
              ledger);
}

}  // namespace gpuwait
