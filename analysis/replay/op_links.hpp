#pragma once

#include "analysis/path/job_graph.hpp"
#include "analysis/replay/owners.hpp"

namespace gpuwait {

// Adds a link, with the parts of the segments that a change could take away as its costs.
class CostedLinks {
 public:
  // Which changes reach the stretch that is being added.
  enum class Reach : std::uint8_t { copies, between_jobs, job, job_to_graph };

  explicit CostedLinks(Workload& workload) : workload_(&workload) {}

  void set_reach(Reach reach) { reach_ = reach; }
  [[nodiscard]] Reach reach() const { return reach_; }
  // Only what lies in `within` counts.
  void add(Workload::Link link, std::span<const Segment> segments = {},
           Interval within = {Time::min(), Time::max()}) const;

 private:
  [[nodiscard]] bool reaches(Reason reason) const;

  Workload* workload_;
  Reach reach_ = Reach::copies;
};

// Adds the links into a workload's ops, and measures the constants that they need.
class OpLinks {
 public:
  OpLinks(const Analysis& analysis, const Ownership& ownership, Workload& workload);

  // `launch` is the workload's moment for that of the job's graph, or else for the start of its host work.
  void add(const JobGraph& graph, const JobGraph::OpMoments& moments, Workload::Moment launch, Time launched,
           const CostedLinks& links);
  [[nodiscard]] bool is_shared(StreamId stream) const { return is_shared_[index_of(stream)]; }

 private:
  struct Start {
    Time released = Time::min();            // by the ops that it follows
    Maybe<std::uint32_t> before_in_stream;  // of its own owner
    bool is_contended = false;  // other work may have held it, so the model decides when it starts
  };
  struct Dependency {
    const Op* op = nullptr;
    Workload::Link::Kind kind = Workload::Link::Kind::dependency;
  };

  // Without the time in which it overlapped an op that it follows, as a dependent launch does.
  [[nodiscard]] Interval running(std::size_t work) const;
  void find_shared_streams();
  void find_starts();
  void find_dependencies(std::size_t work);
  void add_inferred_dependencies(std::size_t work);
  [[nodiscard]] bool lacked_room(const Op& op) const;
  [[nodiscard]] bool has_long_blocks(const Op& op) const;
  void measure_latencies();
  void measure_copies();
  void add_run(std::size_t work, std::span<const Segment> segments, const CostedLinks& links);

  const Analysis& analysis_;
  const Trace& trace_;
  const Ownership& ownership_;
  Workload& workload_;
  std::vector<Start> starts_;    // by work
  std::vector<bool> is_shared_;  // by StreamId: another owner uses it, or a stream that it takes turns with
  std::vector<Nanos> after_return_;  // by StreamId: from a launch call's end to the op's start on an idle GPU
  std::map<const void*, Workload::Moment> all_arrived_;  // by collective
  std::vector<Dependency> dependencies_;
};

// Whether work in one stream waits for earlier work in the other.
bool take_turns(const Trace& trace, StreamId one, StreamId other);

}  // namespace gpuwait
