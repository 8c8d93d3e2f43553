#include "analysis/waits/rules.hpp"

namespace gpuwait {

// The tracing's own work on the thread, such as asking for a buffer.
void charge_profiler(const Op& op, Interval when, Timeline& timeline, Ledger& ledger) {
  for (const Call* call : timeline.processes().calls_in(op, when)) {
    // One of no known thread may be a background thread's, unless it lies inside the launch call.
    const bool inside = op.launch && op.launch->start <= call->ran.start && call->ran.end <= op.launch->end;
    if (call->kind != CallKind::profiler || (!call->thread && !inside)) continue;
    ledger.charge({Cause::profiler, call->ran, nullptr, Confidence::observed,
                   timeline.trace().names[call->name], node_of(timeline.trace(), *call)});
  }
}

}  // namespace gpuwait
