#include "analysis/jobs/thread_groups.hpp"

#include <algorithm>
#include <set>

#include "analysis/stats/time_set.hpp"

namespace gpuwait {

namespace {

constexpr std::size_t most_pairs = 32;

// Whether `server` launches only inside its ranges and waits for its results there, and `other` only outside
// them. Such threads take turns by chance, as a batch thread and requests do on the default stream.
bool serves_beside(const Trace& trace, ThreadKey server, ThreadKey other) {
  std::vector<Interval> ranges;
  for (const Range& range : trace.ranges) {
    if (ThreadKey{range.process, range.thread} == server) ranges.push_back(range.open);
  }
  const TimeSet open(std::move(ranges));
  const auto waits_inside = [&](const Call& call) {
    return is_sync(call.kind) && ThreadKey{call.process, call.thread} == server &&
           open.contains(call.ran.start);
  };
  if (open.empty() || std::ranges::count_if(trace.calls, waits_inside) < open.end() - open.begin())
    return false;
  const Interval extent{open.begin()->start, (open.end() - 1)->end};
  return std::ranges::none_of(trace.ops, [&](const Op& op) {
    const ThreadKey thread = thread_of(trace, op);
    return op.launch && (thread == server || thread == other) && extent.contains(op.launch->start) &&
           open.contains(op.launch->start) != (thread == server);
  });
}

}  // namespace

ThreadGroups::ThreadGroups(const Graph& graph) {
  const Trace& trace = graph.trace();
  std::set<std::pair<ThreadKey, ThreadKey>> taking_turns;
  const auto thread_at = [&](NodeId node) {
    const Call* call = call_at(trace, node);
    return call != nullptr ? ThreadKey{call->process, call->thread}
                           : thread_of(trace, *op_launched_at(trace, node));
  };
  for (std::size_t number = trace.ops.size(); number < count_nodes(trace); ++number) {
    const auto node = static_cast<NodeId>(number);
    for (const Edge edge : graph.edges_into(node)) {
      if (edge.kind == EdgeKind::hand_over) taking_turns.emplace(thread_at(edge.from), thread_at(node));
    }
  }
  for (const auto& [one, other] : taking_turns) {
    // Each pair is there both ways. Many threads that take turns are a pool, and too costly to look into.
    const bool are_strangers = taking_turns.size() <= most_pairs &&
                               (serves_beside(trace, one, other) || serves_beside(trace, other, one));
    if (!are_strangers) join(one, other);
  }

  // A thread that launches nothing but downloads, as one of JAX's does, fetches results for their producer.
  std::set<ThreadKey> others;
  std::map<ThreadKey, ThreadKey> producers;
  for (const Op& op : trace.ops) {
    if (op.direction != CopyDirection::to_host) {
      others.insert(thread_of(trace, op));
    } else if (const Op* producer = graph.last_before(op, EdgeKind::event)) {
      producers[thread_of(trace, op)] = thread_of(trace, *producer);
    }
  }
  for (const auto& [thread, producer] : producers) {
    if (!others.contains(thread)) join(thread, producer);
  }
}

void ThreadGroups::join(ThreadKey one, ThreadKey other) {
  one = group_of(one);
  other = group_of(other);
  if (one != other) groups_[std::max(one, other)] = std::min(one, other);
}

ThreadKey ThreadGroups::group_of(ThreadKey thread) const {
  for (auto found = groups_.find(thread); found != groups_.end(); found = groups_.find(thread))
    thread = found->second;
  return thread;
}

}  // namespace gpuwait
