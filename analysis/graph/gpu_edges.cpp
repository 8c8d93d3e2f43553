#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/graph/build.hpp"
#include "analysis/graph/frontier.hpp"
#include "analysis/graph/queued_calls.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

const Op* later(const Op* a, const Op* b) {
  return a == nullptr || (b != nullptr && b->ran.end > a->ran.end) ? b : a;
}

// One launch of a CUDA graph. Its first node is taken to be on the stream that it was launched into.
struct GraphLaunch {
  const Op* first = nullptr;
  std::vector<const Op*> by_end;

  // Where a trace lacks a graph's edges, a node is taken to follow the last one that ended before it started.
  [[nodiscard]] const Op* node_before(const Op& node) const {
    // Times overlap a little even along an edge.
    auto after = std::ranges::upper_bound(by_end, node.ran.start + jitter, {}, end_of);
    for (int tries = 16; tries > 0 && after != by_end.begin(); --tries) {
      const Op* other = *--after;
      if (other->ran.start < node.ran.start && other->ran.end - node.ran.start < other->ran.length() / 2)
        return other;
    }
    return nullptr;
  }
};

// The records, waits and syncs, each with the moment at which it takes effect. At the same moment a record
// comes first, then a wait, then a sync.
std::vector<std::tuple<Time, int, const Call*>> ordering_calls(const Trace& trace) {
  std::vector<std::tuple<Time, int, const Call*>> calls;
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::event_record) {
      calls.emplace_back(call.ran.start, 0, &call);
    } else if (call.kind == CallKind::stream_wait) {
      calls.emplace_back(call.ran.end, 1, &call);  // its record may come from another thread meanwhile
    } else if (holds_its_stream(call.kind)) {
      calls.emplace_back(call.ran.start, 1, &call);
    } else if (is_sync(call.kind)) {
      calls.emplace_back(call.kind == CallKind::event_sync || call.record ? call.ran.end : call.ran.start, 2,
                         &call);
    }
  }
  std::ranges::sort(calls);
  return calls;
}

// Goes through the host's calls in order, and keeps for each stream what CUDA would.
class GpuEdges {
 public:
  GpuEdges(Graph& graph, const TraceIndex& index)
      : graph_(graph),
        index_(index),
        trace_(index.trace()),
        queued_calls_(graph),
        streams_(trace_.streams.size()),
        waits_on_unknown_streams_(trace_.processes.size()),
        waits_left_(trace_.calls.size()) {
    for (const Call& call : trace_.calls) {
      if (call.record) ++waits_left_[index_of(*call.record)];
    }
  }

  std::vector<Enqueued> add() {
    find_graph_launches();
    std::vector<Enqueued> launches = list_launches();
    const auto calls = ordering_calls(trace_);
    auto call = calls.begin();
    for (const Enqueued& each : launches) {
      for (; call != calls.end() && std::get<Time>(*call) <= each.at; ++call) add_call(*std::get<2>(*call));
      add_launch(trace_.ops[each.op], each.at, each.in_stream ? &trace_.ops[*each.in_stream] : nullptr);
    }
    for (; call != calls.end(); ++call) add_call(*std::get<2>(*call));
    graph_.backlog().finish();
    return launches;
  }

 private:
  struct StreamState {
    const Op* last = nullptr;
    Frontier awaited;  // through events, since its last op
    const Call* unlinked_wait = nullptr;
    const Op* default_op_passed = nullptr;  // the default stream's op that it has already waited for
    Time last_launch = Time::min();
  };
  struct ContextState {
    const Op* on_default = nullptr;
    Frontier on_blocking;  // since the default stream's last op
    std::map<std::uint32_t, const Op*> channels;
  };

  ContextState& context_of(const Stream& stream) {
    return contexts_[{stream.process, stream.device, stream.context}];
  }
  GraphLaunch* graph_launch_of(const Op& op) {
    if (!op.in_graph || !op.launch) return nullptr;
    return &graph_launches_[{trace_.streams[op.stream].process, op.thread, op.launch->start}];
  }

  void find_graph_launches() {
    for (const Op* op : index_.by_start()) {
      if (GraphLaunch* launch = graph_launch_of(*op)) launch->by_end.push_back(op);
    }
    for (auto& [key, launch] : graph_launches_) {
      launch.first = launch.by_end.front();
      sort_by_end(launch.by_end);
    }
  }

  // A stream's order is that of its ops' starts, since two threads' calls can take effect in either order.
  std::vector<Enqueued> list_launches() {
    std::vector<Enqueued> launches;
    launches.reserve(index_.by_start().size());
    std::vector<std::pair<const Op*, Time>> latest(trace_.streams.size(), {nullptr, Time::min()});
    for (const Op* op : index_.by_start()) {
      auto& [before, at] = latest[index_of(op->stream)];
      if (before != nullptr) graph_.backlog().set_next_in_stream(*before, *op);
      const Op* earlier = std::exchange(before, op);
      if (const GraphLaunch* launch = earlier == nullptr ? nullptr : graph_launch_of(*earlier)) {
        if (launch == graph_launch_of(*op)) {
          if (earlier->ran.end > op->ran.start + jitter) earlier = nullptr;  // they ran side by side
        } else if (launch->by_end.back()->ran.end <= op->ran.start + jitter) {
          earlier = launch->by_end.back();
        }
      }
      if (op->launch) at = op->launch->start;
      launches.push_back(
          {at, trace_.ops.id_of(*op), earlier == nullptr ? Maybe<OpId>() : trace_.ops.id_of(*earlier)});
    }
    if (!std::ranges::is_sorted(launches, {}, &Enqueued::at))
      std::ranges::stable_sort(launches, {}, &Enqueued::at);
    return launches;
  }

  // What the stream's next work waits for because the legacy default stream and blocking streams take turns.
  Frontier implied_for(StreamId id) {
    const Stream& stream = trace_.streams[id];
    if (!stream.kind || stream.kind == StreamKind::non_blocking) return {};
    const ContextState& context = context_of(stream);
    if (stream.kind == StreamKind::legacy_default) return context.on_blocking;
    Frontier implied;
    if (context.on_default != streams_[index_of(id)].default_op_passed) implied.add(context.on_default);
    return implied;
  }

  // The streams that a call on a stream, or on that stream's whole context, applies to.
  std::vector<StreamId> streams_of(const Call& call) {
    if (!call.whole_context) return {*call.stream};
    const Stream& named = trace_.streams[*call.stream];
    std::vector<StreamId> all;
    for (const Stream& each : trace_.streams) {
      if (std::tie(each.process, each.device, each.context) ==
          std::tie(named.process, named.device, named.context))
        all.push_back(trace_.streams.id_of(each));
    }
    return all;
  }

  void add_call(const Call& call) {
    queued_calls_.add_call(call);
    if (holds_its_stream(call.kind)) return;
    const Call* record = call.record ? &trace_.calls[*call.record] : nullptr;
    const bool linked = record != nullptr && record->stream;
    Frontier awaited;
    if (linked) {
      awaited = recorded_[record];
      if (--waits_left_[index_of(*call.record)] == 0) recorded_.erase(record);
    } else if (call.stream && call.kind != CallKind::stream_wait) {
      for (const StreamId stream : streams_of(call)) {
        awaited.add(streams_[index_of(stream)].last);
        awaited.add(streams_[index_of(stream)].awaited);
        awaited.add(implied_for(stream));
      }
    }
    if (call.kind == CallKind::event_record) {
      if (waits_left_[index_of(trace_.calls.id_of(call))] > 0) recorded_[&call] = std::move(awaited);
    } else if (is_sync(call.kind)) {
      add_return(call, awaited);
    } else if (!call.stream || (call.whole_context && !linked)) {
      waits_on_unknown_streams_[index_of(call.process)] = &call;
    } else if (linked) {
      for (const StreamId stream : streams_of(call)) streams_[index_of(stream)].awaited.add(awaited);
    } else {
      streams_[index_of(*call.stream)].unlinked_wait = &call;
    }
  }

  // A sync that returned while some of that work ran was not waiting for it, whatever the trace's links say.
  void add_return(const Call& sync, const Frontier& awaited) {
    if (std::ranges::any_of(awaited,
                            [&](const Op* op) { return op->ran.end > sync.ran.end + ordinary_start; }))
      return;
    for (const Op* op : awaited)
      graph_.add(node_of(trace_, sync), {node_of(trace_, *op), EdgeKind::call_return});
  }

  void link(const Op& op, const Op* before, EdgeKind kind, bool observed = true) {
    if (before == nullptr) return;
    // An op that outlasted this one's start did not hold it, whatever the calls say.
    const bool by_calls = kind == EdgeKind::event || kind == EdgeKind::default_stream;
    if (by_calls && before->ran.end > op.ran.start + jitter) return;
    graph_.add(node_of(trace_, op), {node_of(trace_, *before), kind, observed});
    graph_.set_released(op, std::max(graph_.released(op), before->ran.end));
  }

  void link_unlinked_wait(const Op& op, const Call* wait) {
    if (wait != nullptr) graph_.add(node_of(trace_, op), {node_of(trace_, *wait), EdgeKind::event, false});
  }

  // What the calls since its stream's last launch have put before the op.
  void link_waits(const Op& op) {
    StreamState& stream = streams_[index_of(op.stream)];
    for (const Op* before : std::exchange(stream.awaited, {})) link(op, before, EdgeKind::event);
    for (const Op* before : implied_for(op.stream)) link(op, before, EdgeKind::default_stream);
    const Call* anywhere = waits_on_unknown_streams_[index_of(trace_.streams[op.stream].process)];
    if (stream.unlinked_wait == nullptr && anywhere != nullptr && anywhere->ran.end > stream.last_launch)
      stream.unlinked_wait = anywhere;
    link_unlinked_wait(op, std::exchange(stream.unlinked_wait, nullptr));
    queued_calls_.add_launch(op, stream.last_launch);
  }

  // Every root of a CUDA graph waits for what its first node waits for.
  void link_like(const Op& op, const Op& first) {
    const std::span<const Edge> theirs = graph_.edges_into(node_of(trace_, first));
    for (const Edge edge : std::vector(theirs.begin(), theirs.end())) {
      if (edge.kind != EdgeKind::channel) link(op, op_at(trace_, edge.from), edge.kind);
      if (edge.kind >= EdgeKind::host_function && call_at(trace_, edge.from) != nullptr)
        graph_.add(node_of(trace_, op), edge);
    }
    link_unlinked_wait(op, graph_.unlinked_wait(first));
  }

  // Returns whether the node follows another op of its graph.
  bool link_recorded_edges(const Op& op, const Op& first) {
    bool follows = false;
    for (const NodeEdge& edge :
         std::ranges::equal_range(trace_.node_edges, trace_.ops.id_of(op), {}, &NodeEdge::op)) {
      if (edge.through)
        graph_.add(node_of(trace_, op), {launch_node_of(trace_, first), edge_from(*edge.through)});
      // Clocks can be out by more than a short op takes.
      if (!edge.after || trace_.ops[*edge.after].ran.start >= op.ran.start) continue;
      link(op, &trace_.ops[*edge.after], EdgeKind::graph_edge);
      follows = true;
    }
    return follows;
  }

  void link_channel(const Op& op, const Op*& ahead) {
    const Time theirs = ahead == nullptr ? Time::min() : graph_.released(*ahead);
    const bool shares = ahead != nullptr && ahead->stream != op.stream && theirs <= op.ran.start + jitter;
    if (shares) graph_.add(node_of(trace_, op), {node_of(trace_, *ahead), EdgeKind::channel});
    // Of several that are held in a channel, the one that blocks it is to blame.
    if (shares && theirs >= graph_.released(op)) {
      graph_.set_released(op, theirs);
    } else if (graph_.released(op) >= theirs) {
      ahead = &op;
    }
  }

  void add_launch(const Op& op, Time at, const Op* in_stream) {
    const GraphLaunch* launch = graph_launch_of(op);
    const Op& first = launch == nullptr ? op : *launch->first;
    const bool has_edges = launch != nullptr && op.has_edges;
    const Op* node = launch == nullptr || has_edges ? nullptr : launch->node_before(op);
    const Stream& row = trace_.streams[op.stream];
    ContextState& context = context_of(row);

    graph_.set_released(op, at);
    if (op.launch) graph_.add(node_of(trace_, op), {launch_node_of(trace_, first), EdgeKind::launch});
    if ((has_edges && link_recorded_edges(op, first)) || &op == &first || node != nullptr) {
      link(op, in_stream, EdgeKind::stream_order);
      link(op, node, EdgeKind::graph_edge, false);
    } else {
      link_like(op, first);
    }
    if (&op == &first) link_waits(op);
    if (op.channel) link_channel(op, context.channels[*op.channel]);
    graph_.set_released(op, std::min(graph_.released(op), op.ran.start));

    const Op* last = launch != nullptr && &op == &first ? launch->by_end.back() : &op;
    graph_.backlog().add(op, at, *last);
    StreamState& stream = streams_[index_of(op.stream)];
    stream.last = later(stream.last, last);
    stream.last_launch = at;
    if (&op != &first || !row.kind || row.kind == StreamKind::non_blocking) return;
    if (row.kind == StreamKind::legacy_default) {
      context.on_default = later(context.on_default, last);
      context.on_blocking = {};
    } else {
      context.on_blocking.add(last);
      stream.default_op_passed = context.on_default;
    }
  }

  Graph& graph_;
  const TraceIndex& index_;
  const Trace& trace_;
  QueuedCalls queued_calls_;
  std::map<std::tuple<ProcessId, std::optional<std::uint32_t>, Time>, GraphLaunch> graph_launches_;
  std::vector<StreamState> streams_;
  std::vector<const Call*> waits_on_unknown_streams_;  // by ProcessId, the latest
  std::map<std::tuple<ProcessId, DeviceId, std::uint32_t>, ContextState> contexts_;
  // The work before each record of an event, for as long as some wait for it is still to come.
  std::map<const Call*, Frontier> recorded_;
  std::vector<std::uint32_t> waits_left_;  // by the record's CallId
};

}  // namespace

std::vector<Enqueued> add_gpu_edges(Graph& graph, const TraceIndex& index) {
  return GpuEdges(graph, index).add();
}

}  // namespace gpuwait
