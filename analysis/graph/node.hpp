#pragma once

#include <cstdint>

#include "trace/trace.hpp"

namespace gpuwait {

// A node of the dependency graph: an op on the GPU, or a stretch of a host thread's time, which is either an
// op's launch call or another call. A trace's nodes are numbered from zero, in that order.
enum class NodeId : std::uint32_t {};

inline std::size_t count_nodes(const Trace& trace) { return 2 * trace.ops.size() + trace.calls.size(); }

inline NodeId node_of(const Trace& trace, const Op& op) { return static_cast<NodeId>(trace.ops.id_of(op)); }
inline NodeId launch_node_of(const Trace& trace, const Op& op) {
  return static_cast<NodeId>(trace.ops.size() + index_of(trace.ops.id_of(op)));
}
inline NodeId node_of(const Trace& trace, const Call& call) {
  return static_cast<NodeId>(2 * trace.ops.size() + index_of(trace.calls.id_of(call)));
}

// Each is null for a node of another kind.
inline const Op* op_at(const Trace& trace, NodeId node) {
  return index_of(node) < trace.ops.size() ? &trace.ops[static_cast<OpId>(node)] : nullptr;
}
inline const Op* op_launched_at(const Trace& trace, NodeId node) {
  const std::size_t op = index_of(node) - trace.ops.size();
  return op < trace.ops.size() ? &trace.ops[static_cast<OpId>(op)] : nullptr;
}
inline const Call* call_at(const Trace& trace, NodeId node) {
  const std::size_t call = index_of(node) - 2 * trace.ops.size();
  return call < trace.calls.size() ? &trace.calls[static_cast<CallId>(call)] : nullptr;
}

inline Interval interval_of(const Trace& trace, NodeId node) {
  if (const Op* op = op_at(trace, node)) return op->ran;
  if (const Op* launched = op_launched_at(trace, node)) return *launched->launch;
  return trace.calls[static_cast<CallId>(index_of(node) - 2 * trace.ops.size())].ran;
}

}  // namespace gpuwait
