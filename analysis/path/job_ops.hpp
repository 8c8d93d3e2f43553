#pragma once

#include <vector>

#include "analysis/path/job_graph.hpp"

namespace gpuwait {

// Adds a job's ops to its graph: when each started and why no sooner, and how it ran.
class JobOps {
 public:
  using MomentId = JobGraph::MomentId;

  JobOps(const Analysis& analysis, JobGraph& graph);

  void start_job(const TimedJob& job);

  // In the order of launch. `idle_after` is set if a wait of the host left the GPU idle until this op; its
  // reason and call then go to the time that the launch takes.
  void add(const Op& op, Maybe<MomentId> launch, const Segment* idle_after);

  // Absent unless the op is the job's and has been added.
  [[nodiscard]] Maybe<MomentId> end_of(const Op& op) const;
  // Of those that have been added, the last to end. Null if there is none.
  [[nodiscard]] const Op* last() const { return last_; }
  // Whether the job's own threads launched the op, for this job or another. The job may then need its result.
  [[nodiscard]] bool is_related(const Op& op) const;

 private:
  void add_start(const Op& op, Maybe<MomentId> launch, const Segment* idle_after);
  void add_wait(const Op& op, Segment wait);
  void add_running(Segment running, Time end);
  void add_run(const Op& op, MomentId start);
  void find_dependencies(const Op& op);
  void add_waits(const Op& op, Time from, const Segment* idle_after);

  const Analysis* analysis_;
  JobGraph* graph_;
  const TimedJob* job_ = nullptr;
  std::vector<Maybe<MomentId>> ends_;  // by OpId
  const Op* last_ = nullptr;
  // Of the op being added.
  std::vector<Wait> waits_;
  std::vector<const Op*> dependencies_;
  std::vector<Segment> segments_;
};

}  // namespace gpuwait
