#include "collectors/window/lasting_facts.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

constexpr std::size_t most_contexts = 4096;
constexpr std::size_t most_streams = 16'384;
constexpr std::size_t most_nodes = 1 << 20;

// CUPTI's id of a node begins with that of its graph.
std::uint32_t graph_of(std::uint64_t node) { return static_cast<std::uint32_t>(node >> 32U); }

// The half that was used last stays.
template <class Known>
void forget_half(std::map<std::uint32_t, Known>& known) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> uses;
  uses.reserve(known.size());
  for (const auto& [id, each] : known) uses.emplace_back(each.last_use, id);
  std::ranges::sort(uses);
  for (std::size_t i = 0; i < uses.size() / 2; ++i) known.erase(uses[i].second);
}

}  // namespace

void LastingFacts::Used::add(const Activity& activity) {
  const GpuActivity* before = nullptr;
  for (const GpuActivity& op : activity.ops) {
    if (before == nullptr || op.stream != before->stream) streams.insert(op.stream.stream);
    if (op.node != 0 && (before == nullptr || op.correlation != before->correlation ||
                         graph_of(op.node) != graph_of(before->node)))
      graphs.insert(graph_of(op.node));
    before = &op;
  }
  for (const LinkActivity& link : activity.links) {
    if (link.stream) streams.insert(link.stream->stream);
  }
}

void LastingFacts::take_from(SpoolChunk& chunk, const Used& used) {
  ++chunks_;
  Activity& activity = chunk.activity;
  if (!chunk.devices.empty()) hardware_.devices = std::exchange(chunk.devices, {});
  for (DeviceActivity device : std::exchange(activity.devices, {})) {
    if (std::ranges::count(hardware_.activity.devices, device.device, &DeviceActivity::device) > 0) continue;
    hardware_.activity.names.push_back(activity.names.at(device.name));
    device.name = static_cast<std::uint32_t>(hardware_.activity.names.size() - 1);
    hardware_.activity.devices.push_back(device);
  }
  for (ContextActivity context : std::exchange(activity.contexts, {})) {
    context.sms = std::max(context.sms, contexts_[context.context].sms);
    contexts_[context.context] = context;
  }
  const auto use = [&](auto& known) -> auto& {
    known.last_use = chunks_;
    return known;
  };
  for (const StreamActivity& stream : std::exchange(activity.streams, {}))
    use(streams_[stream.key.stream]).records.push_back(stream);
  nodes_ += activity.nodes.size();
  for (const NodeActivity& node : std::exchange(activity.nodes, {}))
    use(graphs_[graph_of(node.node)]).nodes.push_back(node);
  for (const EdgeActivity& edge : std::exchange(activity.edges, {}))
    use(graphs_[graph_of(edge.to)]).edges.push_back(edge);
  for (const std::uint32_t stream : used.streams) use(streams_[stream]);
  for (const std::uint32_t graph : used.graphs) {
    if (graphs_.contains(graph)) use(graphs_[graph]);
  }
  forget_idle();
}

void LastingFacts::forget_idle() {
  // The first is the primary context, which lasts.
  while (contexts_.size() > most_contexts) contexts_.erase(std::next(contexts_.begin(), most_contexts / 2));
  if (streams_.size() > most_streams) forget_half(streams_);
  if (nodes_ <= most_nodes) return;
  forget_half(graphs_);
  nodes_ = 0;
  for (const auto& [id, graph] : graphs_) nodes_ += graph.nodes.size();
}

SpoolChunk LastingFacts::needed_for(const Used& used) const {
  SpoolChunk chunk = hardware_;
  Activity& activity = chunk.activity;
  for (const auto& [id, context] : contexts_) activity.contexts.push_back(context);
  for (const std::uint32_t id : used.streams) {
    if (const auto stream = streams_.find(id); stream != streams_.end())
      std::ranges::copy(stream->second.records, std::back_inserter(activity.streams));
  }
  for (const std::uint32_t id : used.graphs) {
    const auto graph = graphs_.find(id);
    if (graph == graphs_.end()) continue;
    std::ranges::copy(graph->second.nodes, std::back_inserter(activity.nodes));
    std::ranges::copy(graph->second.edges, std::back_inserter(activity.edges));
  }
  return chunk;
}

}  // namespace gpuwait
