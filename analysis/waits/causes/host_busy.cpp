#include "analysis/waits/rules.hpp"

namespace gpuwait {

// The thread was in no call that waits for the GPU. That can be said only if the trace keeps such calls.
void charge_host_busy(const Op& op, Interval when, Timeline& timeline, Ledger& ledger) {
  for (const Call* call : timeline.processes().calls_in(op, when)) {
    if (is_driver_work(call->kind) && call->thread == op.thread && call->ran.length() > ordinary_start)
      ledger.charge({Cause::host_busy, call->ran, nullptr, Confidence::observed,
                     timeline.trace().names[call->name], node_of(timeline.trace(), *call)});
  }
  if (timeline.has(evidence::blocking_calls)) {
    ledger.charge({.cause = Cause::host_busy, .when = ledger.span()});
  } else {
    ledger.charge(
        {.cause = Cause::unknown,
         .when = ledger.span(),
         .detail = "host_sync or host_busy: the trace has no blocking calls. gpuwait record keeps them"});
  }
}

}  // namespace gpuwait
