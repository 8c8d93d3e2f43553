#pragma once

#include "analysis/jobs/job_set.hpp"
#include "trace/reason.hpp"
#include "watch/range_names.hpp"
#include "watch/thresholds.hpp"

namespace gpuwait {

// A job that has ended.
struct SeenJob {
  Nanos time{};
  Nanos usual{};
  Nanos over = Nanos::max();
  std::map<Reason, Nanos> reasons;  // only of a slow one, unless all are wanted
  bool is_slow = false;
  bool is_recordings_fault = false;  // it would not have been slow without the recording's own stalls
  bool is_cut = false;               // it began before the window, and only its range is known
  std::string name;                  // of its range
  std::string cause;                 // of a slow one: "gc in train.py:90 body"
  Nanos cause_time{};
  std::string process;  // where there are several
};

// Finds the jobs in one snapshot after another, each once, and tells the slow ones.
class JobMonitor {
 public:
  struct Options {
    std::optional<std::string> range;
    std::optional<Nanos> over;
    bool wants_all_reasons = false;
  };
  using Samples = std::function<host::SampledProcesses(Interval, bool with_native_stacks)>;

  JobMonitor(Options options, const SpoolControl& control, Samples samples)
      : options_(std::move(options)),
        control_(control),
        samples_(std::move(samples)),
        name_(options_.range) {}

  // Those that have ended since the last call. Until `is_last`, the very latest wait for the next, since
  // their records may still be on the way.
  std::vector<SeenJob> examine(const WindowSnapshot& snapshot, bool is_last);

  // Of the ranges that are the jobs, once there are some.
  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }
  [[nodiscard]] std::vector<std::string> other_names() const { return names_.others(name_); }
  [[nodiscard]] bool has_seen_jobs() const { return has_seen_jobs_; }
  // Time whose records were gone before they could be examined.
  [[nodiscard]] Nanos unexamined() const { return unexamined_; }

 private:
  using ThreadId = std::pair<std::int64_t, std::optional<std::uint32_t>>;

  void rename(const std::optional<std::string>& name);
  [[nodiscard]] SeenJob judged(Nanos time, const Thresholds::Threshold& threshold) const;
  [[nodiscard]] std::vector<SeenJob> jobs_older_than(const WindowSnapshot& snapshot) const;
  std::optional<Time> start_of_news(const WindowSnapshot& snapshot, bool is_last);
  const JobSet* choose_set(const Analysis& analysis);
  std::vector<const TimedJob*> new_jobs(const Trace& trace, const JobSet& set, bool is_last);
  std::vector<SeenJob> jobs_in(const WindowSnapshot& snapshot, Time from, bool is_last);
  void explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) const;

  Options options_;
  const SpoolControl& control_;
  Samples samples_;
  std::optional<std::string> name_;
  RangeNames names_;
  Thresholds thresholds_;
  std::uint64_t last_chunk_ = 0;
  Time examined_until_;
  std::optional<Time> first_waiting_;    // the release of the first job that was left for the next call
  std::optional<Time> open_iteration_;   // that of a loop's last, which ends only when the next begins
  std::map<ThreadId, Time> told_until_;  // the jobs that closed by then have been told
  bool has_seen_jobs_ = false;
  bool had_slow_job_ = false;  // in the last examination
  Nanos unexamined_{};
};

}  // namespace gpuwait
