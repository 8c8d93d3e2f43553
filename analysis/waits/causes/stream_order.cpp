#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A stream's work runs in order. Where a graph's edges are not recorded, a node is taken to follow the last
// one that ended before it started.
void charge_stream_order(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Edge* edge = timeline.graph().last_edge(node_of(timeline.trace(), op), EdgeKind::graph_edge);
  const Op* node = edge == nullptr ? nullptr : op_at(timeline.trace(), edge->from);
  if (node != nullptr && edge->observed) {
    ledger.charge({Cause::stream_order, held_until(op, node->ran.end), node, Confidence::observed,
                   "an edge of its graph"});
  }
  const auto charge_edge = [&](const Op& earlier) {
    ledger.charge({Cause::stream_order, held_until(op, earlier.ran.end), &earlier, Confidence::inferred,
                   "an earlier node of its graph"});
  };
  if (const Op* before = timeline.graph().last_before(op, EdgeKind::stream_order);
      before != nullptr && op.in_graph && before->launch == op.launch) {
    charge_edge(*before);
  } else if (before != nullptr) {
    ledger.charge({Cause::stream_order, held_until(op, before->ran.end), before, Confidence::observed});
  }

  if (node == nullptr || edge->observed || node->ran.end <= ledger.rest().start) return;
  if (node->stream != op.stream && op.kind == OpKind::kernel &&
      !timeline.residency(op).without_room(op).within({node->ran.end - jitter, node->ran.end}).empty()) {
    ledger.charge({Cause::unknown, held_until(op, node->ran.end), node, Confidence::inferred,
                   "an edge of its graph, or sm_full behind another branch: the trace lacks its edges"});
  } else {
    charge_edge(*node);
  }
}

// A prefetch has no record of its own, but its migrations have.
void charge_prefetch(const Op& op, Timeline& timeline, Ledger& ledger) {
  const Edge* queued = timeline.graph().queued_call(node_of(timeline.trace(), op));
  const DeviceWork* work =
      queued != nullptr && queued->kind == EdgeKind::prefetch ? timeline.index().work_of(op) : nullptr;
  if (work == nullptr) return;
  const auto after = std::ranges::upper_bound(work->migrations, op.ran.start + jitter, {}, end_of);
  if (after == work->migrations.begin() || !started_upon(op, after[-1]->ran.end, longest_switch)) return;
  if (after[-1]->ran.end > arrival_of(op))
    ledger.charge({Cause::stream_order, ledger.span(), after[-1], Confidence::inferred,
                   "a prefetch of managed memory"});
}

}  // namespace gpuwait
