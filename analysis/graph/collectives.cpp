#include "analysis/graph/build.hpp"

namespace gpuwait {

// The last part to start gets an edge from every other, and gives one to each that was still running.
void add_collective_edges(Graph& graph, const Collectives& collectives) {
  const auto link = [&](const Op* to, const Op* from) {
    if (to != from && from->ran.start < to->ran.end && collectives.wait_of(*to) != nullptr &&
        collectives.wait_of(*from) != nullptr)
      graph.add(node_of(graph.trace(), *to), {node_of(graph.trace(), *from), EdgeKind::collective, false});
  };
  for (const Collective& each : collectives.all()) {
    for (const CollectivePart* part : each.parts) link(each.last().op, part->op);
    for (const CollectivePart* part : each.parts) link(part->op, each.last().op);
  }
}

}  // namespace gpuwait
