// The causes page_fault and throttled.

#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A kernel's threads stand still until the driver has brought the managed pages that they touch.
void charge_page_faults(const Op& op, Timeline& timeline, Ledger& ledger) {
  const KernelFaults* faults = timeline.faults_of(op);
  if (faults == nullptr) return;
  for (const Interval& when : faults->when) {
    ledger.charge({Cause::page_fault, when, nullptr,
                   faults->is_certain ? Confidence::observed : Confidence::inferred,
                   faults->is_certain ? "" : "other kernels ran too, and a fault does not name its kernel"});
  }
}

// A lowered clock stretches the whole kernel. What it adds is put at the kernel's end.
void charge_throttled(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (const std::optional<Slowdown> slowdown = timeline.throttling().of(op)) {
    ledger.charge({Cause::throttled,
                   {op.ran.end - slowdown->added, op.ran.end},
                   nullptr,
                   Confidence::inferred,
                   slowdown->is_compared
                       ? "against its runs at the full clock; the place is nominal"
                       : "at most: it has no runs at the full clock; the place is nominal"});
  }
}

}  // namespace gpuwait
