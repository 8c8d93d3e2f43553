#include "analysis/waits/rules.hpp"

namespace gpuwait {

// A stream's work runs in order. A graph's edges are not recorded, so a node is taken to follow the last one
// that ended before it started.
void charge_stream_order(const Op& op, Timeline& timeline, Ledger& ledger) {
  const auto charge_edge = [&](const Op& node) {
    ledger.charge({Cause::stream_order, held_until(op, node.ran.end), &node, Confidence::inferred,
                   "an earlier node of its graph"});
  };
  if (const Op* before = timeline.graph().last_before(op, EdgeKind::stream_order);
      before != nullptr && op.in_graph && before->launch == op.launch) {
    charge_edge(*before);
  } else if (before != nullptr) {
    ledger.charge({Cause::stream_order, held_until(op, before->ran.end), before, Confidence::observed});
  }

  const Op* node = timeline.graph().last_before(op, EdgeKind::graph_edge);
  if (node == nullptr || node->ran.end <= ledger.rest().start) return;
  if (node->stream != op.stream && op.kind == OpKind::kernel &&
      !timeline.residency(op).without_room(op).within({node->ran.end - jitter, node->ran.end}).empty()) {
    ledger.charge({Cause::unknown, held_until(op, node->ran.end), node, Confidence::inferred,
                   "an edge of its graph, or sm_full behind another branch: graph edges are not recorded"});
  } else {
    charge_edge(*node);
  }
}

}  // namespace gpuwait
