#include <algorithm>
#include <map>

#include "analysis/frameworks.hpp"
#include "analysis/graph/build.hpp"

namespace gpuwait {
namespace {

// The last part to start gets an edge from every other, and gives one to each.
void link_parts(Graph& graph, const std::vector<const Op*>& parts) {
  const Op* last = std::ranges::max(parts, {}, start_of);
  const auto link = [&](const Op* to, const Op* from) {
    if (to != from)
      graph.add(node_of(graph.trace(), *to), {node_of(graph.trace(), *from), EdgeKind::collective, false});
  };
  for (const Op* part : parts) link(last, part);
  for (const Op* part : parts) link(part, last);
}

}  // namespace

// The nth kernel of a name is the same collective on every rank. That is trusted only if all ranks have
// equally many, and each collective's parts ran at the same time.
void add_collective_edges(Graph& graph, const TraceIndex& index) {
  const Trace& trace = index.trace();
  std::map<std::string_view, std::map<std::pair<ProcessId, DeviceId>, std::vector<const Op*>>> by_name;
  for (const Op* op : index.by_start()) {
    const Stream& stream = trace.streams[op->stream];
    if (op->kind == OpKind::kernel && is_collective(trace.names[op->name]) &&
        exchange_of(trace.names[op->name]) != Exchange::in_pairs)
      by_name[trace.names[op->name]][{stream.process, stream.device}].push_back(op);
  }
  for (const auto& [name, ranks] : by_name) {
    std::vector<std::vector<const Op*>> collectives(ranks.begin()->second.size());
    for (const auto& [rank, ops] : ranks) {
      if (ops.size() != collectives.size()) collectives.clear();
      for (std::size_t i = 0; i < collectives.size(); ++i) collectives[i].push_back(ops[i]);
    }
    const auto ran_together = [](const std::vector<const Op*>& parts) {
      return start_of(std::ranges::max(parts, {}, start_of)) < end_of(std::ranges::min(parts, {}, end_of));
    };
    if (!std::ranges::all_of(collectives, ran_together)) continue;
    for (const std::vector<const Op*>& parts : collectives) link_parts(graph, parts);
  }
}

}  // namespace gpuwait
