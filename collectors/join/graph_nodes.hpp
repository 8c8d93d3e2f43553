#pragma once

#include "collectors/join/records.hpp"
#include "trace/interner.hpp"

namespace gpuwait::joining {

// Gives a kernel what its launch call or its graph node asked for.
void apply_launch(Op& op, Maybe<std::int8_t> priority, bool cooperative, const Trace& trace,
                  Interner<ShapeId, Shape>& shapes);

// Gives the ops of each launch of a graph their nodes' edges and priorities.
void add_graph_nodes(Records& records, Interner<ShapeId, Shape>& shapes);

}  // namespace gpuwait::joining
