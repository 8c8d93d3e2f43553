#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"
#include "analysis/device/gpu_time.hpp"
#include "analysis/jobs/range_jobs.hpp"

namespace gpuwait {

// A step or a request.
struct TimedJob {
  JobId id{};  // those of a scenario's tasks come first, as in the trace
  ThreadKey thread;
  Time release;
  Time close;  // when its range closed, or the host saw it end
  std::span<const Op* const> ops;
  bool whole = true;  // if not, its ops are unknown, and so is all that follows
  const Service* service = nullptr;

  // From the later of its release and the end of its thread's previous job, to the later of its close and the
  // end of its last op.
  Interval time;
  std::vector<Interval> input;  // what its thread spent waiting for data since the previous job
  Time input_from;              // on the host; any earlier wait for data was another loop's
  // If it follows its thread's previous job back to back: when that one ended.
  std::optional<Time> follows;
  bool is_followed = false;
  bool is_start_up = false;

  [[nodiscard]] Nanos job_time() const;
  [[nodiscard]] bool counts() const { return whole && !is_start_up; }
};

// The jobs of one task in one trial, of one range, or of a program that has neither.
struct JobSet {
  enum class Source : std::uint8_t { task, range, profiler_steps, period, whole_trace };

  Source source = Source::range;
  std::string name;
  std::optional<TrialId> trial;
  bool detected = false;
  std::vector<TimedJob> jobs;  // each thread's in the order of their release

  Nanos start_up{};              // from the beginning of the trace to the first job that counts
  Nanos between{};               // after that, what lies between a thread's jobs and is in none of them
  std::int64_t ops_between = 0;  // that the jobs' threads launched there
  std::int64_t ops_of_other_threads = 0;
  bool closes_early = false;
  std::vector<std::string> repeating_ranges;  // of a whole trace: those that could have been its jobs
};

// The sets for a scenario's tasks and for the ranges that were asked for, and the one that is detected.
// Tasks' runs alone have none.
class JobSets {
 public:
  explicit JobSets(const Analysis& analysis);
  JobSets(const JobSets&) = delete;
  JobSets& operator=(const JobSets&) = delete;
  ~JobSets() = default;

  [[nodiscard]] auto begin() const { return sets_.begin(); }
  [[nodiscard]] auto end() const { return sets_.end(); }
  // One more than the highest JobId.
  [[nodiscard]] std::size_t count_jobs() const { return next_id_; }
  // The detected ranges, if most overlap on their thread, as an event loop's requests do. Those have no path,
  // so the detected set may be another.
  [[nodiscard]] const std::optional<std::string>& overlapping_family() const { return overlapping_family_; }

 private:
  void add_tasks(const Analysis& analysis);
  void add_ranges(JobSet set, const RangeJobs& found);
  // Returns whether it added a set.
  bool add_unmarked(const Analysis& analysis, bool loop_only);
  TimedJob& add_job(JobSet& set, TimedJob job);

  std::vector<JobSet> sets_;
  std::size_t next_id_ = 0;
  std::optional<std::string> overlapping_family_;
  // What the jobs' ops point to, where nothing else keeps them.
  RangeJobs detected_;
  std::deque<std::vector<const Op*>> lists_;
};

// Fills in the times of a set's jobs, and finds its start-up.
void time_jobs(JobSet& set, const Analysis& analysis);

// The GPU that a job uses most, or if it has no ops, the first of its process. Null if there is none.
const GpuActivities* gpu_of(const TimedJob& job, const Analysis& analysis);

// The time of that GPU, over the job's job_time.
GpuTime gpu_time_of(const TimedJob& job, const Analysis& analysis);

// How many ranks do the set's jobs in step with each other; 1 if they are no job of several ranks.
std::int64_t ranks_in(const JobSet& set, const Analysis& analysis);

// Sums over the jobs of a set that count.
struct JobTotals {
  std::int64_t jobs = 0;
  Nanos job_time{};
  GpuTime gpu;
  Nanos own_compute{};  // the part of gpu.compute in which the jobs' own kernels executed
};

JobTotals totals_of(const JobSet& set, const Analysis& analysis);

}  // namespace gpuwait
