#include "collectors/join/graph_nodes.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace gpuwait::joining {
namespace {

// A node with more keeps none, and its wait is inferred.
constexpr std::size_t most_edges = 32;

struct GraphNode {
  NodeActivity seen;
  std::vector<std::uint64_t> successors;
  std::size_t unvisited_predecessors = 0;
  // The ops that it follows (0 for none), each with what lies between them.
  std::set<std::pair<std::uint64_t, std::optional<CallKind>>> follows;
  bool is_known = true;

  void follow(const GraphNode& before) {
    using enum NodeActivity::Kind;
    if (before.seen.kind == op) {
      follows.emplace(before.seen.node, std::nullopt);
    } else if (before.seen.kind == opaque || !before.is_known) {
      is_known = false;
    } else if (before.seen.kind == instant) {
      follows.insert(before.follows.begin(), before.follows.end());
    } else {
      const CallKind through =
          before.seen.kind == host_function ? CallKind::host_function : CallKind::memory_wait;
      for (const auto& [node, earlier] : before.follows) follows.emplace(node, through);
      if (before.follows.empty()) follows.emplace(0, through);
    }
    is_known = is_known && follows.size() <= most_edges;
    if (!is_known) follows.clear();
  }
};

std::unordered_map<std::uint64_t, GraphNode> link_nodes(const Records& records) {
  std::unordered_map<std::uint64_t, GraphNode> nodes;
  for (const NodeActivity& node : records.nodes) nodes[node.node].seen = node;
  for (const EdgeActivity& edge : records.edges) {
    nodes[edge.from].successors.push_back(edge.to);
    ++nodes[edge.to].unvisited_predecessors;
  }
  std::vector<const GraphNode*> ready;
  for (const auto& [id, node] : nodes) {
    if (node.unvisited_predecessors == 0) ready.push_back(&node);
  }
  while (!ready.empty()) {
    const GraphNode& node = *ready.back();
    ready.pop_back();
    for (const std::uint64_t id : node.successors) {
      GraphNode& next = nodes.at(id);
      next.follow(node);
      if (--next.unvisited_predecessors == 0) ready.push_back(&next);
    }
  }
  return nodes;
}

}  // namespace

void apply_launch(Op& op, Maybe<std::int8_t> priority, bool cooperative, const Trace& trace,
                  Interner<ShapeId, Shape>& shapes) {
  if (priority && op.kind == OpKind::kernel) op.priority = priority;
  if (!cooperative || !op.shape) return;
  Shape shape = trace.shapes[*op.shape];
  shape.cooperative = true;
  op.shape = shapes(shape);
}

void add_graph_nodes(Records& records, Interner<ShapeId, Shape>& shapes) {
  if (records.nodes.empty()) return;
  Trace& trace = records.trace;
  const std::unordered_map<std::uint64_t, GraphNode> nodes = link_nodes(records);
  // The ops of one launch share their correlation.
  auto& ops = records.nodes_of_ops;
  const auto key_of = [&](const auto& each) {
    return std::pair(*trace.ops[each.first].correlation, each.second);
  };
  std::ranges::sort(ops, {}, key_of);
  for (const auto& [id, node_id] : ops) {
    const auto found = nodes.find(node_id);
    if (found == nodes.end()) continue;
    const GraphNode& node = found->second;
    Op& op = trace.ops[id];
    apply_launch(op, node.seen.priority, node.seen.cooperative, trace, shapes);
    op.has_edges = node.is_known && node.unvisited_predecessors == 0;
    const std::size_t edges_before = trace.node_edges.size();
    for (const auto& [before, through] : node.follows) {
      // A node can be switched off, or have run before the recording began.
      const auto runs = std::ranges::equal_range(ops, std::pair(*op.correlation, before), {}, key_of);
      op.has_edges = op.has_edges && (before == 0 || runs.size() == 1);
      trace.node_edges.push_back({id, runs.empty() ? Maybe<OpId>() : runs.front().first, through});
    }
    if (!op.has_edges) trace.node_edges.resize(edges_before);
  }
  std::ranges::stable_sort(trace.node_edges, {}, &NodeEdge::op);
}

}  // namespace gpuwait::joining
