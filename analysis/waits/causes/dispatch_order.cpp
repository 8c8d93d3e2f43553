#include "analysis/waits/rules.hpp"

namespace gpuwait {

// Among equal priorities, a kernel places no block until the one before has placed its last.
void charge_dispatch_order(const Op& op, Interval ready, Timeline& timeline, Ledger& ledger) {
  if (op.kind != OpKind::kernel) return;
  Residency& residency = timeline.residency(op);
  const Op* ahead = residency.ahead_of(op);
  if (ahead == nullptr) return;
  const Interval placing = residency.placing(*ahead);
  if (placing.end > op.ran.start + residency.wave_time(*ahead) + jitter) return;  // the op overtook it
  if (residency.knows_priorities()) {
    ledger.charge({Cause::dispatch_order,
                   {std::max(placing.start, ready.start), placing.end},
                   ahead,
                   ahead->probe ? Confidence::observed : Confidence::inferred});
  } else {
    ledger.charge({Cause::unknown,
                   {std::max(placing.start, ready.start), placing.end},
                   ahead,
                   Confidence::inferred,
                   "dispatch_order or outranked: the blocker still had blocks to place, and the trace has no "
                   "priorities. gpuwait record keeps them"});
  }
}

}  // namespace gpuwait
