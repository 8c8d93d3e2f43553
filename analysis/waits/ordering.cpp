#include "analysis/waits/ordering.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

const Op* later(const Op* a, const Op* b) {
  return a == nullptr || (b != nullptr && b->ran.end > a->ran.end) ? b : a;
}

// One launch of a graph. Its first node is taken to be on the stream that it was launched into.
struct Graph {
  std::vector<const Op*> nodes;  // by start
  const Op* last = nullptr;
};

// A call, at the moment at which it takes effect.
struct Act {
  Time at;
  int rank = 0;  // at the same moment: a record, a wait, a sync, and only then a launch
  const Call* call = nullptr;
};

std::vector<Act> acts_of(const Trace& trace) {
  std::vector<Act> acts;
  for (const Call& call : trace.calls) {
    if (call.kind == CallKind::event_record) {
      acts.push_back({call.ran.start, 0, &call});
    } else if (call.kind == CallKind::stream_wait) {
      acts.push_back({call.ran.end, 1, &call});  // its record may come from another thread meanwhile
    } else if (is_sync(call.kind)) {
      acts.push_back({call.kind == CallKind::event_sync ? call.ran.end : call.ran.start, 2, &call});
    }
  }
  std::ranges::stable_sort(acts, {}, [](const Act& act) { return std::pair(act.at, act.rank); });
  return acts;
}

struct Enqueued {
  Time at = Time::min();
  const Op* op = nullptr;
};

class Replay {
 public:
  explicit Replay(const TraceIndex& index)
      : index_(index),
        trace_(index.trace()),
        ordering_{.links = LinkTable(trace_), .awaited = std::vector<const Op*>(trace_.calls.size())},
        streams_(trace_.streams.size()),
        processes_(trace_.processes.size()) {}

  Ordering run() {
    link_graphs();
    std::vector<Enqueued> launches = link_streams();
    if (!std::ranges::is_sorted(launches, {}, &Enqueued::at))
      std::ranges::stable_sort(launches, {}, &Enqueued::at);
    const std::vector<Act> acts = acts_of(trace_);
    auto act = acts.begin();
    for (const auto& [at, op] : launches) {
      for (; act != acts.end() && act->at <= at; ++act) make(*act->call);
      launch(*op, at);
    }
    for (; act != acts.end(); ++act) make(*act->call);
    return std::move(ordering_);
  }

 private:
  struct StreamState {
    const Op* last = nullptr;
    const Op* awaited = nullptr;  // through events, since its last op
    const Call* unlinked_wait = nullptr;
    Time last_launch = Time::min();
    std::vector<const Op*> launched;

    [[nodiscard]] auto first_unfinished(Time at) const {
      return std::ranges::upper_bound(launched, at, {}, [](const Op* op) { return op->ran.end; });
    }
    [[nodiscard]] auto depth(Time at) const { return launched.end() - first_unfinished(at); }
  };
  struct ContextState {
    const Op* last = nullptr;
    const Op* on_default = nullptr;
    const Op* on_blocking = nullptr;
  };
  struct ProcessState {
    const Call* wait_on_unknown_stream = nullptr;
    std::map<std::uint32_t, const Op*> threads;
  };
  // Of one process on one GPU.
  struct Backlog {
    std::priority_queue<Time, std::vector<Time>, std::greater<>> ends;
    StreamState* deepest = nullptr;
    std::vector<bool> names;  // that it has launched
  };

  [[nodiscard]] Links links(const Op& op) const { return ordering_.links.of(op); }
  const Op*& awaited(const Call& call) { return ordering_.awaited[index_of(trace_.calls.id_of(call))]; }
  ContextState& context_of(const Stream& stream) {
    return contexts_[{stream.process, stream.device, stream.context}];
  }
  Graph* graph_of(const Op& op) {
    if (!op.in_graph || !op.launch) return nullptr;
    return &graphs_[{trace_.streams[op.stream].process, op.thread, op.launch->start}];
  }

  void link_graphs() {
    for (const Op* op : index_.by_start()) {
      if (Graph* graph = graph_of(*op)) graph->nodes.push_back(op);
    }
    const auto end_of = [](const Op* op) { return op->ran.end; };
    for (auto& [key, graph] : graphs_) {
      std::vector<const Op*> by_end = graph.nodes;
      std::ranges::stable_sort(by_end, {}, end_of);
      graph.last = by_end.back();
      for (const Op* node : graph.nodes) {
        Links own{.leads = node == graph.nodes.front()};
        // Times overlap a little even along an edge.
        auto after = std::ranges::upper_bound(by_end, node->ran.start + jitter, {}, end_of);
        const auto is_earlier = [&](const Op* other) {
          return other->ran.start < node->ran.start &&
                 other->ran.end - node->ran.start < other->ran.length() / 2;
        };
        const auto reach = after - std::min<std::ptrdiff_t>(after - by_end.begin(), 16);
        while (after != reach && !is_earlier(*(after - 1))) --after;
        if (after != reach) own.in_graph = *(after - 1);
        ordering_.links.set(*node, own);
      }
    }
  }

  // By start, since two threads' calls on one stream can take effect in either order.
  std::vector<Enqueued> link_streams() {
    std::vector<Enqueued> launches;
    launches.reserve(index_.by_start().size());
    std::vector<Enqueued> latest(trace_.streams.size());
    for (const Op* op : index_.by_start()) {
      Enqueued& before = latest[index_of(op->stream)];
      const Op* earlier = before.op;
      if (const Graph* graph = earlier == nullptr ? nullptr : graph_of(*earlier)) {
        if (graph == graph_of(*op)) {
          if (earlier->ran.end > op->ran.start + jitter) earlier = nullptr;  // they ran side by side
        } else if (graph->last->ran.end <= op->ran.start + jitter) {
          earlier = graph->last;
        }
      }
      ordering_.links.set(*op, &Links::in_stream, earlier);
      if (before.op != nullptr) ordering_.links.set(*before.op, &Links::next_in_stream, op);
      before = launches.emplace_back(Enqueued{op->launch ? op->launch->start : before.at, op});
    }
    return launches;
  }

  const Op* implied_for(const Stream& stream) {
    if (!stream.kind || stream.kind == StreamKind::non_blocking) return nullptr;
    const ContextState& context = context_of(stream);
    return stream.kind == StreamKind::legacy_default ? context.on_blocking : context.on_default;
  }

  void make(const Call& call) {
    ProcessState& process = processes_[index_of(call.process)];
    const Call* record = call.record ? &trace_.calls[*call.record] : nullptr;
    const bool linked = record != nullptr && record->stream;
    if (call.kind == CallKind::stream_wait) {
      if (!call.stream) {
        process.wait_on_unknown_stream = &call;
      } else if (StreamState& stream = streams_[index_of(*call.stream)]; linked) {
        stream.awaited = later(stream.awaited, awaited(*record));
      } else {
        stream.unlinked_wait = &call;
      }
    } else if (linked) {
      awaited(call) = awaited(*record);
    } else if (call.stream) {
      const StreamState& stream = streams_[index_of(*call.stream)];
      awaited(call) = later(later(stream.last, stream.awaited), implied_for(trace_.streams[*call.stream]));
    }
  }

  void launch(const Op& op, Time at) {
    const Stream& row = trace_.streams[op.stream];
    StreamState& stream = streams_[index_of(op.stream)];
    ProcessState& process = processes_[index_of(row.process)];
    ContextState& context = context_of(row);
    const Graph* graph = graph_of(op);
    Links own = links(op);
    if (own.leads) {
      own.by_event = std::exchange(stream.awaited, nullptr);
      own.by_default_stream = implied_for(row);
      own.unlinked_wait = std::exchange(stream.unlinked_wait, nullptr);
      const Call* wait = process.wait_on_unknown_stream;
      if (own.unlinked_wait == nullptr && wait != nullptr && wait->ran.end > stream.last_launch)
        own.unlinked_wait = wait;
      if (op.launch && op.thread) own.on_thread = std::exchange(process.threads[*op.thread], &op);
      own.in_context = context.last;
    } else if (own.in_graph == nullptr) {
      const Links& front = links(*graph->nodes.front());
      std::tie(own.in_stream, own.by_event, own.by_default_stream, own.unlinked_wait) =
          std::tie(front.in_stream, front.by_event, front.by_default_stream, front.unlinked_wait);
    }
    release(op, at, own);
    add_to_backlog(op, at, own);
    ordering_.links.set(op, own);

    const Op* last = graph != nullptr && own.leads ? graph->last : &op;
    stream.last = later(stream.last, last);
    stream.last_launch = at;
    context.last = later(context.last, last);
    LastToEnd& steps = ordering_.last_to_end[{row.process, row.device}];
    if (steps.ops.empty() || last->ran.end > trace_.ops[steps.ops.back()].ran.end) {
      steps.from.push_back(at);
      steps.ops.push_back(trace_.ops.id_of(*last));
    }
    if (!own.leads || !row.kind || row.kind == StreamKind::non_blocking) return;
    const Op*& implicit = row.kind == StreamKind::legacy_default ? context.on_default : context.on_blocking;
    implicit = later(implicit, last);
  }

  void add_to_backlog(const Op& op, Time at, Links& own) {
    const Stream& row = trace_.streams[op.stream];
    StreamState& stream = streams_[index_of(op.stream)];
    Backlog& backlog = backlogs_[{row.process, row.device}];
    while (!backlog.ends.empty() && backlog.ends.top() <= at) backlog.ends.pop();
    own.outstanding = static_cast<std::uint16_t>(std::min<std::size_t>(backlog.ends.size(), UINT16_MAX));
    backlog.ends.push(op.ran.end);
    backlog.names.resize(trace_.names.size());
    own.first_of_its_name = !backlog.names[index_of(op.name)];
    backlog.names[index_of(op.name)] = true;

    if (backlog.deepest == nullptr ||
        (backlog.deepest != &stream && stream.depth(at) >= backlog.deepest->depth(at)))
      backlog.deepest = &stream;
    if (op.launch && op.launch->length() > ordinary_start) {
      const auto front = backlog.deepest->first_unfinished(op.launch->start + op.launch->length() / 2);
      if (front != backlog.deepest->launched.end()) ordering_.queue_fronts[&op] = *front;
    }
    stream.launched.push_back(&op);
  }

  // A link to something that outlasted the op's start did not hold, whatever the calls say.
  void release(const Op& op, Time at, Links& own) {
    own.released = at;
    for (const Op** link : {&own.by_event, &own.by_default_stream}) {
      if (*link != nullptr && (*link)->ran.end > op.ran.start + jitter) *link = nullptr;
    }
    for (const Op* before : {own.in_stream, own.in_graph, own.by_event, own.by_default_stream}) {
      if (before != nullptr) own.released = std::max(own.released, before->ran.end);
    }
    if (op.channel) {
      const Stream& row = trace_.streams[op.stream];
      const Op*& ahead = channels_[{row.process, row.device, row.context, *op.channel}];
      if (ahead != nullptr && ahead->stream != op.stream && links(*ahead).released <= op.ran.start + jitter)
        own.in_channel = ahead;
      // Of several that are held in a channel, the one that blocks it is to blame.
      if (own.in_channel != nullptr && links(*ahead).released >= own.released) {
        own.released = links(*ahead).released;
      } else if (ahead == nullptr || own.released >= links(*ahead).released) {
        ahead = &op;
      }
    }
    own.released = std::min(own.released, op.ran.start);
  }

  const TraceIndex& index_;
  const Trace& trace_;
  Ordering ordering_;
  std::map<std::tuple<ProcessId, std::optional<std::uint32_t>, Time>, Graph> graphs_;
  std::vector<StreamState> streams_;
  std::vector<ProcessState> processes_;
  std::map<std::tuple<ProcessId, DeviceId, std::uint32_t>, ContextState> contexts_;
  std::map<std::tuple<ProcessId, DeviceId, std::uint32_t, std::uint32_t>, const Op*> channels_;
  std::map<std::pair<ProcessId, DeviceId>, Backlog> backlogs_;
};

}  // namespace

Ordering find_ordering(const TraceIndex& index) { return Replay(index).run(); }

}  // namespace gpuwait
