#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A GPU runs only so many kernels at once, however small they are.
void charge_kernel_limit(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel) return;
  charge_each(timeline.residency(op).at_kernel_limit().within(ready), {.cause = Cause::kernel_limit}, ledger);
}

}  // namespace gpuwait
