#include <algorithm>
#include <map>
#include <set>

#include "analysis/graph/build.hpp"
#include "analysis/graph/frontier.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// Goes through every thread's launches and calls in the order of their start.
class HostEdges {
 public:
  HostEdges(Graph& graph, const ProcessIndex& processes)
      : graph_(graph),
        processes_(processes),
        trace_(graph.trace()),
        in_flight_(trace_.processes.size()),
        last_users_(trace_.streams.size()) {}

  void add(std::span<const Enqueued> launches) {
    std::vector<const Call*> calls;
    for (const Call& call : trace_.calls) {
      if (call.thread && !is_overhead(call.kind)) calls.push_back(&call);
    }
    sort_by_start(calls);
    auto call = calls.begin();
    for (const Enqueued& each : launches) {
      const Op& op = trace_.ops[each.op];
      for (; op.launch && call != calls.end() && (*call)->ran <= *op.launch; ++call) add_call(**call);
      in_flight_[index_of(trace_.streams[op.stream].process)].add(&op);
      if (op.launch && op.thread && graph_.has_own_launch(op)) add_launch(op);
    }
    for (; call != calls.end(); ++call) add_call(**call);
    for (auto& [key, thread] : threads_) {
      if (thread.last_launch != nullptr) infer_returns(thread, *thread.last_launch);
    }
    for (const auto& [one, other] : sharing_)
      add_hand_overs(graph_, threads_[one].nodes, threads_[other].nodes);
  }

 private:
  using ThreadKey = std::pair<ProcessId, std::uint32_t>;
  struct Thread {
    std::vector<NodeId> nodes;
    const Op* last_launch = nullptr;
    // Since then: the blocking calls that name no stream or event, each with all that was in flight.
    std::vector<std::pair<const Call*, Frontier>> unscoped;
  };

  static bool is_overhead(CallKind kind) {
    return kind == CallKind::module_load || kind == CallKind::queue_full || kind == CallKind::profiler ||
           kind == CallKind::host_function_run;
  }

  Thread& append(ThreadKey key, NodeId node) {
    Thread& thread = threads_[key];
    if (!thread.nodes.empty()) graph_.add(node, {thread.nodes.back(), EdgeKind::thread_order});
    thread.nodes.push_back(node);
    return thread;
  }

  void add_call(const Call& call) {
    Thread& thread = append({call.process, *call.thread}, node_of(trace_, call));
    if (is_memory_call(call.kind) || call.kind == CallKind::setup ||
        (is_sync(call.kind) && !call.stream && !call.record))
      thread.unscoped.emplace_back(
          &call, call.kind == CallKind::device_sync ? in_flight_[index_of(call.process)] : Frontier());
  }

  void add_launch(const Op& op) {
    const ThreadKey key(trace_.streams[op.stream].process, *op.thread);
    const NodeId node = launch_node_of(trace_, op);
    Thread& thread = append(key, node);
    if (is_blocking_copy(op) && (op.pageable == true || op.launch->end + jitter >= op.ran.end))
      graph_.add(node, {node_of(trace_, op), EdgeKind::call_return});
    infer_returns(thread, op);
    thread.last_launch = &op;
    const std::optional<ThreadKey> user = std::exchange(last_users_[index_of(op.stream)], key);
    if (user && *user != key) sharing_.insert(std::minmax(*user, key));
  }

  // `near` is the thread's next launch, or failing that its last. It tells which GPU the thread is using.
  void infer_returns(Thread& thread, const Op& near) {
    for (const auto& [call, in_flight] : thread.unscoped) {
      const bool whole_device = call->kind == CallKind::device_sync;
      const Op* last =
          is_sync(call->kind) ? ended_sync(*call, thread.last_launch, near) : ended_free(*call, near);
      const auto add_return = [&](const Op& op) {
        graph_.add(node_of(trace_, *call), {node_of(trace_, op), EdgeKind::call_return, whole_device});
      };
      if (last != nullptr) add_return(*last);
      // What ended sooner did not hold the call, but would have, had it taken longer.
      Frontier sooner = in_flight;
      if (is_sync(call->kind)) sooner.add(thread.last_launch);
      for (const Op* op : sooner) {
        if (op != last && op->ran.end <= (last == nullptr ? call->ran.start : last->ran.end)) add_return(*op);
      }
    }
    thread.unscoped.clear();
  }

  // A sync of unknown scope, or of the whole device, returned when the last op that it can have meant ended.
  // That is most likely the thread's own, and then one on the GPU that the thread goes on to use.
  [[nodiscard]] const Op* ended_sync(const Call& call, const Op* own, const Op& near) const {
    const auto ends_it = [&](const Op* op, Nanos patience) {
      return op != nullptr && outstanding_from(*op) < call.ran.start && op->ran.end > call.ran.start &&
             op->ran.end <= call.ran.end + jitter && call.ran.end - op->ran.end <= patience;
    };
    if (call.kind != CallKind::device_sync && ends_it(own, ordinary_start)) return own;
    std::vector<const Op*> ended = processes_.ended_by(near, call.ran.end + jitter);
    ended.push_back(processes_.last_ended_anywhere(near, call.ran.end + jitter));
    // A poll may have given up, so it has waited only if it ended within a pause between two queries.
    const Nanos longest = call.kind == CallKind::poll ? call.ran.length() / 2 : Nanos::max();
    for (const Nanos patience : {ordinary_call, longest}) {
      for (const Op* op : ended) {
        if (ends_it(op, patience)) return op;
      }
    }
    return nullptr;
  }

  // Allocating and freeing can be slow by themselves, while unrelated work ends. So such a call has waited
  // only if it returned soon after all the work in flight. A free does its own work after it has waited.
  [[nodiscard]] const Op* ended_free(const Call& call, const Op& near) const {
    const Op* last = graph_.backlog().last_launched_work(near, call.ran.start);
    Nanos own_work = call.ran.length() / 2;
    if (call.kind != CallKind::memory) own_work = std::min(own_work, longest_switch);
    const bool fits = last != nullptr && last->ran.end > call.ran.start &&
                      last->ran.end >= call.ran.end - own_work &&
                      last->ran.end <= call.ran.end + ordinary_start;
    return fits ? last : nullptr;
  }

  Graph& graph_;
  const ProcessIndex& processes_;
  const Trace& trace_;
  std::map<ThreadKey, Thread> threads_;
  std::vector<Frontier> in_flight_;                    // by ProcessId
  std::vector<std::optional<ThreadKey>> last_users_;   // by StreamId
  std::set<std::pair<ThreadKey, ThreadKey>> sharing_;  // threads that launch into one stream
};

}  // namespace

void add_host_edges(Graph& graph, const ProcessIndex& processes, std::span<const Enqueued> launches) {
  HostEdges(graph, processes).add(launches);
}

}  // namespace gpuwait
