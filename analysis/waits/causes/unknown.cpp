#include "analysis/waits/rules.hpp"

namespace gpuwait {

namespace {

std::string_view what_is_missing(const Op& op, const Timeline& timeline) {
  const Stream& stream = timeline.stream_of(op);
  if (timeline.graph().unlinked_wait(op) != nullptr || !timeline.has(evidence::event_waits)) {
    return "perhaps an event: the trace does not link waits to events. gpuwait record does, unless given "
           "--light";
  }
  if (op.kind == OpKind::kernel && !footprint_of(timeline.trace(), op)) {
    return "the trace lacks the kernel's shape or the GPU's limits. gpuwait record keeps them";
  }
  if (op.in_graph) return "it is a node of a graph, and graph edges are not recorded";
  if (!op.channel || !stream.kind || !stream.priority) {
    return "the trace lacks channels, stream kinds or priorities. gpuwait record keeps them";
  }
  return "nothing in the trace held it. Host functions, stream memory operations and processes outside the "
         "trace leave no record";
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
