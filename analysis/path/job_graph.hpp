#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/path/segment.hpp"

namespace gpuwait {

// The part of the dependency graph that belongs to one job, with a reason for all the time along its edges.
// Its moments are the starts and ends of ops and the points at which a thread launches or waits. Each comes
// after all those that it depends on.
class JobGraph {
 public:
  using MomentId = std::uint32_t;
  // The end of the previous job if this one follows it, or else its release. Replay never moves it.
  static constexpr MomentId origin = 0;
  // Where the job's host work begins.
  static constexpr MomentId host_start = 1;

  // A moment comes no sooner than `lag` after another.
  struct Bound {
    MomentId from = origin;
    std::optional<Reason> lifted_without;  // set where a thread waits for the GPU and need not
    Nanos lag{};
  };

  // The moment before an op's `end` is its start.
  struct OpMoments {
    const Op* op = nullptr;
    Maybe<MomentId> launch;
    MomentId end = origin;
  };
  // From `begins` until the next moment, a thread waits for an op that is not the job's.
  struct OutsideWait {
    MomentId begins = origin;
    const Op* op = nullptr;
    std::optional<Reason> lifted_without;
  };

  void reset(Time origin_time, Time host_start_time);

  // `critical` is the dependency that decided its time, and `segments` fill the time since then.
  MomentId add(Time at, Bound critical, std::span<const Segment> segments);
  // Another dependency of the last moment. Its lag is cut to what was measured.
  void add_bound(Bound bound);
  // The last moment that is added must be the job's end.
  void set_close(MomentId close) { close_ = close; }
  void note(OpMoments op) { ops_.push_back(op); }
  void note(OutsideWait wait) { outside_waits_.push_back(wait); }

  // How long its thread sat in a sync between the previous job and this one.
  void set_waited_before(Nanos time) { waited_before_ = time; }
  [[nodiscard]] Nanos waited_before() const { return waited_before_; }

  [[nodiscard]] MomentId last() const { return static_cast<MomentId>(moments_.size() - 1); }
  [[nodiscard]] MomentId close() const { return close_; }
  [[nodiscard]] Time time_of(MomentId moment) const { return moments_[moment].at; }
  // These two are for the moments after `host_start`.
  [[nodiscard]] std::span<const Segment> segments_of(MomentId moment) const;
  [[nodiscard]] std::span<const Bound> bounds_of(MomentId moment) const;
  // Both are in the order of their moments.
  [[nodiscard]] std::span<const OpMoments> ops() const { return ops_; }
  [[nodiscard]] std::span<const OutsideWait> outside_waits() const { return outside_waits_; }

  // In order. The segments add up to `within` exactly.
  [[nodiscard]] std::vector<Segment> critical_path(Interval within) const;

  // How much sooner things happen in a replay.
  struct Advance {
    Nanos close{};
    Nanos end{};
  };
  // Replays the job without the waits for `reason`, and without the segments that `is_gone` chooses. Its host
  // work starts `head_start` sooner.
  Advance replay(Reason reason, const std::function<bool(const Segment&)>& is_gone, Nanos head_start) const;

 private:
  struct Moment {
    Time at;
    std::uint32_t segments_end = 0;
    std::uint32_t bounds_end = 0;  // its first bound is the critical one
  };

  std::vector<Moment> moments_;
  std::vector<OpMoments> ops_;
  std::vector<OutsideWait> outside_waits_;
  std::vector<Segment> segments_;
  std::vector<Bound> bounds_;
  MomentId close_ = host_start;
  Nanos waited_before_{};
};

// Calls `visit` for each whole job of the set, each thread's in order. The graph lasts until it returns.
void for_each_job_graph(const Analysis& analysis, const JobSet& set,
                        const std::function<void(const TimedJob&, const JobGraph&)>& visit);

// The job's input since the previous job, and then its critical path. Together they are its job_time.
std::vector<Segment> path_of(const TimedJob& job, const JobGraph& graph);

}  // namespace gpuwait
