#pragma once

#include <deque>
#include <map>
#include <queue>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// What else its process had in flight on its GPU when each op was launched. The trace must outlive it.
class Backlog {
 public:
  explicit Backlog(const Trace& trace)
      : trace_(&trace),
        rows_(trace.ops.size()),
        deep_(rows_.size()),
        first_of_its_name_(rows_.size()),
        streams_(trace.streams.size()) {}

  // In the order of launch. `last` is the op itself, or for a CUDA graph's first node its last to end.
  void add(const Op& op, Time at, const Op& last);
  // Frees what only add() needs.
  void finish() { streams_ = std::vector<Queue>(); }

  // Whether so many ops were unfinished that the command queue can have been full.
  [[nodiscard]] bool is_deep(const Op& op) const { return deep_[number_of(op)]; }
  [[nodiscard]] bool is_first_of_its_name(const Op& op) const { return first_of_its_name_[number_of(op)]; }
  // Of all that its context had launched before it, the last to end.
  [[nodiscard]] const Op* last_in_context(const Op& op) const { return op_of(row_of(op).last_in_context); }
  [[nodiscard]] const Op* next_in_stream(const Op& op) const { return op_of(row_of(op).next_in_stream); }
  // Of all that its process had launched on its GPU before then, the last to end.
  [[nodiscard]] const Op* last_launched_work(const Op& op, Time time) const;
  // While its slow launch call lasted, the op at the front of its process's longest queue.
  [[nodiscard]] const Op* queue_front(const Op& op) const;

  void set_next_in_stream(const Op& op, const Op& next) {
    rows_[number_of(op)].next_in_stream = trace_->ops.id_of(next);
  }

 private:
  struct Row {
    Maybe<OpId> last_in_context;
    Maybe<OpId> next_in_stream;
  };
  using Queue = std::vector<OpId>;  // all that was launched into a stream
  // Of one process on one GPU.
  struct InFlight {
    std::priority_queue<Time, std::vector<Time>, std::greater<>> ends;
    Maybe<StreamId> deepest;
    std::vector<bool> names;  // that it has launched
    std::map<std::uint32_t, Maybe<OpId>> last_of_context;
    // Each launch that made another op the last to end, and that op.
    std::deque<Time> last_since;
    std::deque<OpId> last;
  };

  [[nodiscard]] std::size_t number_of(const Op& op) const { return index_of(trace_->ops.id_of(op)); }
  [[nodiscard]] const Row& row_of(const Op& op) const { return rows_[number_of(op)]; }
  [[nodiscard]] const Op* op_of(Maybe<OpId> id) const { return id ? &trace_->ops[*id] : nullptr; }
  [[nodiscard]] std::span<const OpId> unfinished(StreamId stream, Time at) const;

  const Trace* trace_;
  std::vector<Row> rows_;  // these three by OpId
  std::vector<bool> deep_;
  std::vector<bool> first_of_its_name_;
  std::vector<Queue> streams_;
  std::map<std::pair<ProcessId, DeviceId>, InFlight> in_flight_;
  std::map<const Op*, OpId> queue_fronts_;
};

}  // namespace gpuwait
