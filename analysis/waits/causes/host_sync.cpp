#include "analysis/waits/rules.hpp"

namespace gpuwait {
namespace {

void charge_blocking_copy(const Op& copy, const Graph& graph, Ledger& ledger) {
  const NodeId launch = launch_node_of(graph.trace(), copy);
  if (graph.last_edge(launch, EdgeKind::call_return) == nullptr || copy.launch->length() <= ordinary_start)
    return;
  const std::string_view detail = copy.pageable == true ? "a copy of pageable memory" : "a synchronous copy";
  for (const EdgeKind kind : {EdgeKind::stream_order, EdgeKind::event, EdgeKind::default_stream}) {
    if (const Op* earlier = graph.last_before(copy, kind))
      ledger.charge({Cause::host_sync, held_until(copy, earlier->ran.end), earlier, Confidence::observed,
                     detail, launch});
  }
  ledger.charge({Cause::host_sync, *copy.launch, &copy, Confidence::observed, detail, launch});
}

void charge_blocking_call(const Call& call, const Graph& graph, Ledger& ledger) {
  const Trace& trace = graph.trace();
  const Edge* edge = graph.last_edge(node_of(trace, call), EdgeKind::call_return);
  const Op* awaited = edge == nullptr ? nullptr : op_at(trace, edge->from);
  if (awaited == nullptr || awaited->ran.end <= call.ran.start) return;
  ledger.charge({Cause::host_sync, call.ran, awaited,
                 edge->observed ? Confidence::observed : Confidence::inferred, trace.names[call.name],
                 node_of(trace, call)});
}

}  // namespace

// The thread sat in a call that waits for the GPU: a sync, a free, or a copy that blocks.
void charge_host_sync(const Op& op, Timeline& timeline, Ledger& ledger) {
  Time since = ledger.span().start;
  if (const Op* previous = timeline.graph().previous_launch(op)) {
    charge_blocking_copy(*previous, timeline.graph(), ledger);
    since = std::min(since, outstanding_from(*previous));
  }
  for (const Call* call : timeline.processes().calls_in(op, {since, ledger.span().end})) {
    if (call->thread == op.thread) charge_blocking_call(*call, timeline.graph(), ledger);
  }
}

}  // namespace gpuwait
