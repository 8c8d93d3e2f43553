#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

std::string_view what_is_missing(const Op& op, const Timeline& timeline) {
  const Stream& stream = timeline.stream_of(op);
  const Op* before = timeline.graph().last_before(op, EdgeKind::stream_order);
  if (before != nullptr && before->in_graph && !before->has_edges &&
      timeline.graph().unlinked_wait(op) == nullptr)
    return "it follows a node of a graph, and the trace may lack the graph's edges or some of its nodes";
  if (timeline.graph().unlinked_wait(op) != nullptr || !timeline.has(evidence::event_waits)) {
    return "perhaps an event: the trace does not link waits to events. gpuwait record does, unless given "
           "--light";
  }
  if (op.kind == OpKind::kernel && !footprint_of(timeline.trace(), op)) {
    return "the trace lacks the kernel's shape or the GPU's limits. gpuwait record keeps them";
  }
  if (op.in_graph && !op.has_edges) return "it is a node of a graph, and the trace lacks its edges";
  if (!op.channel || !stream.kind || !timeline.trace().priority_of(op)) {
    return "the trace lacks channels, priorities, or the kinds of streams or launches. gpuwait record keeps "
           "them";
  }
  return "nothing in the trace held it. Processes outside the trace leave no record";
}

}  // namespace

// The op was free to go and did not.
void charge_unknown(const Op& op, Timeline& timeline, Ledger& ledger) {
  if (ledger.open_parts(ledger.span()).empty()) return;
  ledger.charge({.cause = Cause::unknown,
                 .when = {ledger.span().start, arrival_of(op)},
                 .detail = "its launch call was slow, and the trace does not show why: the thread may have "
                           "been off its core, behind a lock, or stalled by the profiler"});
  ledger.charge({.cause = Cause::unknown, .when = ledger.span(), .detail = what_is_missing(op, timeline)});
}

}  // namespace gpuwait
