#include "analysis/graph/graph.hpp"

namespace gpuwait {

Graph::Graph(const Trace& trace)
    : trace_(&trace), first_edges_(count_nodes(trace)), released_(trace.ops.size()), backlog_(trace) {
  // Room that is never touched costs nothing, and growing would hold two copies at once.
  edges_.reserve(4 * count_nodes(trace));
}

void Graph::add(NodeId to, Edge edge) {
  Maybe<std::uint32_t>& first = first_edges_[index_of(to)];
  const std::size_t count = edges_into(to).size();
  // A node's edges lie side by side, so those that it has already may have to move to the end.
  if (!first || *first + count != edges_.size()) {
    const auto moved_to = static_cast<std::uint32_t>(edges_.size());
    for (std::size_t i = 0; i < count; ++i) edges_.push_back(edges_[*first + i]);
    first = moved_to;
  }
  if (count > 0) edges_.back().is_last = false;
  edge.is_last = true;
  edges_.push_back(edge);
}

std::span<const Edge> Graph::edges_into(NodeId node) const {
  const Maybe<std::uint32_t> first = first_edges_[index_of(node)];
  if (!first) return {};
  std::size_t count = 1;
  while (!edges_[*first + count - 1].is_last) ++count;
  return {&edges_[*first], count};
}

const Edge* Graph::last_edge(NodeId node, EdgeKind kind) const {
  const Edge* last = nullptr;
  for (const Edge& edge : edges_into(node)) {
    const Op* op = edge.kind == kind ? op_at(*trace_, edge.from) : nullptr;
    if (op != nullptr && (last == nullptr || op->ran.end > op_at(*trace_, last->from)->ran.end)) last = &edge;
  }
  return last;
}

const Op* Graph::last_before(const Op& op, EdgeKind kind) const {
  const Edge* edge = last_edge(node_of(*trace_, op), kind);
  return edge == nullptr ? nullptr : op_at(*trace_, edge->from);
}

Maybe<NodeId> Graph::source(NodeId node, EdgeKind kind) const {
  for (const Edge& edge : edges_into(node)) {
    if (edge.kind == kind) return NodeId{edge.from};
  }
  return {};
}

bool Graph::has_own_launch(const Op& op) const {
  const NodeId own = launch_node_of(*trace_, op);
  return !op.in_graph || source(node_of(*trace_, op), EdgeKind::launch).value_or(own) == own;
}

const Op* Graph::previous_launch(const Op& op) const {
  for (Maybe<NodeId> node = launch_node_of(*trace_, op); (node = source(*node, EdgeKind::thread_order));) {
    if (const Op* launched = op_launched_at(*trace_, *node)) return launched;
  }
  return nullptr;
}

const Edge* Graph::queued_call(NodeId node) const {
  for (const Edge& edge : edges_into(node)) {
    if (edge.kind >= EdgeKind::host_function) return &edge;
  }
  return nullptr;
}

const Call* Graph::unlinked_wait(const Op& op) const {
  for (const Edge& edge : edges_into(node_of(*trace_, op))) {
    if (const Call* wait = edge.kind == EdgeKind::event ? call_at(*trace_, edge.from) : nullptr) return wait;
  }
  return nullptr;
}

}  // namespace gpuwait
