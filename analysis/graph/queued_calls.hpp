#pragma once

#include <map>
#include <optional>
#include <utility>

#include "analysis/graph/graph.hpp"

namespace gpuwait {

constexpr EdgeKind edge_from(CallKind queued) {
  if (queued == CallKind::host_function) return EdgeKind::host_function;
  return queued == CallKind::memory_wait ? EdgeKind::memory_wait : EdgeKind::prefetch;
}

// The host functions, memory waits and prefetches that no op or sync has followed yet. It is told of the
// host's calls in their order, and adds the edges from them.
class QueuedCalls {
 public:
  explicit QueuedCalls(Graph& graph) : graph_(&graph), trace_(&graph.trace()) {}

  void add_call(const Call& call);
  // `previous_launch` is when its stream last got an op.
  void add_launch(const Op& op, Time previous_launch);

 private:
  using Thread = std::pair<ProcessId, Maybe<std::uint32_t>>;

  void link(NodeId node, const Call& queued);
  [[nodiscard]] const Call* awaited_by(const Call& call) const;

  Graph* graph_;
  const Trace* trace_;
  std::map<StreamId, const Call*> in_stream_;
  std::map<CallId, const Call*> before_record_;
  std::map<Thread, const Call*> in_unknown_stream_;
};

}  // namespace gpuwait
