#pragma once

#include "analysis/graph/graph.hpp"
#include "analysis/process_index.hpp"
#include "analysis/ranks/collectives.hpp"

namespace gpuwait {

// An op, and when it joined its stream. One with no launch call joins right after the op before it.
struct Enqueued {
  Time at = Time::min();
  OpId op{};
  Maybe<OpId> in_stream;  // the op that it follows there
};

// The steps that fill a graph, in their order. Together they take O(n log n).

// The edges into ops, and those into syncs that name their stream or event. Returns the ops in launch order.
std::vector<Enqueued> add_gpu_edges(Graph& graph, const TraceIndex& index);
// Each thread's order, the returns of its other blocking calls, and hand-overs.
void add_host_edges(Graph& graph, const ProcessIndex& processes, std::span<const Enqueued> launches);
void add_collective_edges(Graph& graph, const Collectives& collectives);

// Between two threads that use one stream, given as their calls in order. There are none unless the threads
// take turns, as a training loop and PyTorch's backward pass do.
void add_hand_overs(Graph& graph, std::span<const NodeId> one, std::span<const NodeId> other);

}  // namespace gpuwait
