#pragma once

#include <span>
#include <vector>

#include "analysis/graph/backlog.hpp"
#include "analysis/graph/node.hpp"

namespace gpuwait {

// Why one node depends on another. Unless it says otherwise, the node starts after its source has ended.
enum class EdgeKind : std::uint8_t {
  stream_order,    // from the op before it in its stream
  graph_edge,      // from an earlier node of the same CUDA graph
  event,           // from an op before the record that its stream waited for; or from the wait, if unlinked
  default_stream,  // from earlier work across the legacy default stream
  channel,         // from the op ahead in its hardware queue, which has to be released and need not end
  launch,          // from its launch call, which has to start and need not end
  call_return,     // a blocking call ends after the op that it waits for
  thread_order,    // from its thread's previous call; the time between is the program's own work
  hand_over,       // from the last call of a thread that then stood still while this one went on
  collective,      // a rank's part ends after another rank's part has started
  // These three come from the call that queued it in the stream, or from the launch of a graph that has it as
  // a node. They are inferred if the call's stream is unknown.
  host_function,
  memory_wait,
  prefetch,
};

// Packed, because a trace has several for each op.
struct [[gnu::packed]] Edge {
  Edge(NodeId source, EdgeKind why, bool is_observed = true)
      : from(source), kind(why), observed(is_observed) {}

  NodeId from;
  EdgeKind kind : 4;
  bool observed : 1;         // or else inferred from timing
  bool is_last : 1 = false;  // of those into its node; Graph sets it
};

// Every dependency that a trace shows. The trace must outlive it.
class Graph {
 public:
  explicit Graph(const Trace& trace);

  // Cheapest if a node's edges are added one after the other.
  void add(NodeId to, Edge edge);
  void set_released(const Op& op, Time time) { released_[index_of(trace_->ops.id_of(op))] = time; }
  Backlog& backlog() { return backlog_; }

  [[nodiscard]] const Trace& trace() const { return *trace_; }
  [[nodiscard]] const Backlog& backlog() const { return backlog_; }
  [[nodiscard]] std::span<const Edge> edges_into(NodeId node) const;

  // Of the node's edges of that kind from ops, the one whose op ends last. Null if it has none.
  [[nodiscard]] const Edge* last_edge(NodeId node, EdgeKind kind) const;
  // The op of that edge.
  [[nodiscard]] const Op* last_before(const Op& op, EdgeKind kind) const;
  // The source of the node's first edge of that kind.
  [[nodiscard]] Maybe<NodeId> source(NodeId node, EdgeKind kind) const;

  // When all its edges on the GPU had let it go.
  [[nodiscard]] Time released(const Op& op) const { return released_[index_of(trace_->ops.id_of(op))]; }
  // False for a CUDA graph's nodes after the first, which share its launch call.
  [[nodiscard]] bool has_own_launch(const Op& op) const;
  // The op that its thread launched before it.
  [[nodiscard]] const Op* previous_launch(const Op& op) const;
  // Its edge from a host function, a memory wait or a prefetch. Null if it has none.
  [[nodiscard]] const Edge* queued_call(NodeId node) const;
  // A wait for an event, perhaps on the op's stream, whose record is unknown.
  [[nodiscard]] const Call* unlinked_wait(const Op& op) const;

 private:
  const Trace* trace_;
  std::vector<Maybe<std::uint32_t>> first_edges_;  // by NodeId
  std::vector<Edge> edges_;
  std::vector<Time> released_;  // by OpId
  Backlog backlog_;
};

}  // namespace gpuwait
