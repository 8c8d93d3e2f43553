#pragma once

#include <map>

#include "analysis/graph/graph.hpp"

namespace gpuwait {

// A host thread. Ops and ranges whose thread is unknown count as one thread of their process.
struct ThreadKey {
  ProcessId process{};
  std::optional<std::uint32_t> number;

  auto operator<=>(const ThreadKey&) const = default;
};

inline ThreadKey thread_of(const Trace& trace, const Op& op) {
  return {trace.streams[op.stream].process, op.thread};
}

// The threads that hand work over to each other, such as a training loop and its backward pass. Each such
// group goes by one of its threads, and any other thread by itself.
class ThreadGroups {
 public:
  ThreadGroups() = default;
  explicit ThreadGroups(const Graph& graph);

  [[nodiscard]] ThreadKey group_of(ThreadKey thread) const;

 private:
  void join(ThreadKey one, ThreadKey other);

  std::map<ThreadKey, ThreadKey> groups_;
};

}  // namespace gpuwait
