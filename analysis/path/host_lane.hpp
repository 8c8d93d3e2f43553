#pragma once

#include <optional>
#include <vector>

#include "analysis/path/job_ops.hpp"

namespace gpuwait {

// Adds to a job's graph the host time of one thread, or of threads that take turns: its calls in the order of
// their start, and the program's own work between them.
class HostLane {
 public:
  // A wait for the GPU after which nothing has been launched yet, so that the GPU is idle because of it.
  struct Stall {
    Segment idle;    // has the reason and the call to blame
    Nanos waited{};  // so much host work could have been done meanwhile
  };

  HostLane(const Analysis& analysis, const TimedJob& job, JobGraph& graph, JobOps& ops,
           std::optional<Stall> stall);

  // `ops` share the launch call, as a CUDA graph's nodes do.
  void add_launch(std::span<const Op* const> ops);
  // Goes on to the end of the job's wait for a worker, which has other threads' jobs to serve too.
  void hand_over(const Service& service);
  // An op whose launch call is not in the trace is taken to follow what the host did last.
  void add_unlaunched(const Op& op);
  // `is_needed` is set for a sync that ends the job, and so cannot go.
  void add_call(const Call& call, bool is_needed);
  // Goes on to the job's close, and returns that moment.
  JobGraph::MomentId close(bool is_waiting);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const std::optional<Stall>& stall() const { return stall_; }
  void set_last_copy_needed(bool is_needed) { copy_is_needed_ = is_needed; }

 private:
  // Goes on to `until` on `thread`.
  void add_own_work(ThreadKey thread, Time until, const Op* next, bool may_poll);
  [[nodiscard]] std::vector<Segment> marked_work(ThreadKey before, Interval when) const;
  [[nodiscard]] bool is_wait_on_a_lock(const Segment& asleep) const;
  [[nodiscard]] bool waited_for_last_op(const Segment& asleep) const;
  void take_by_place(Segment segment);
  void take_overhead(Time until, const Segment& like);
  void add_plain_work(Interval when, const Op* next);
  void add_slow_launch(const Op& op);
  void add_return(NodeId node, Interval call, Reason reason, bool is_needed);
  void wait_for(const Op& op, const Segment& wait);
  void take(Segment segment);
  void take_marked(Segment segment, ThreadKey marked_for);
  JobGraph::MomentId reach();

  const Analysis* analysis_;
  const TimedJob* job_;
  JobGraph* graph_;
  JobOps* ops_;
  std::optional<Stall> stall_;
  Nanos long_work_;
  ThreadKey thread_;
  bool copy_is_needed_ = false;
  Nanos overhead_left_{};  // of the last launch
  JobGraph::MomentId moment_ = JobGraph::host_start;
  Time now_;
  std::vector<Segment> since_moment_;
};

}  // namespace gpuwait
