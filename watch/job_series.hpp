#pragma once

#include "analysis/jobs/job_set.hpp"
#include "watch/seen_job.hpp"
#include "watch/thresholds.hpp"

namespace gpuwait {

// The jobs of one name, or the iterations of one loop, as examinations find them: which are new, which are
// start-up, and which are slow.
class JobSeries {
 public:
  // A loop has no name. `over` replaces the threshold that it would derive.
  JobSeries(std::uint64_t number, std::string name, std::optional<Nanos> over)
      : number_(number), name_(std::move(name)), over_(over) {}

  // Those of the set that had ended by `until` and have not been taken before, in the order of their close.
  // Unless `is_last`, a loop's last iteration waits, since it ends only when the next begins.
  std::vector<const TimedJob*> take_new(const Trace& trace, const JobSet& set, Time until, bool is_last);
  // One for each of these new jobs.
  std::vector<SeenJob> judge(const Trace& trace, std::span<const TimedJob* const> jobs);
  // For a job of which only the length is known.
  [[nodiscard]] SeenJob judged(Pid pid, Nanos time) const { return judged(time, threshold_of(pid, false)); }

  // If the process was past its start-up, what follows is unlike the earlier jobs, and gets a new number.
  void begin_anew(Pid pid, std::uint64_t number);
  void rename(std::string name) { name_ = std::move(name); }
  void keep_only(const std::set<Pid>& pids, Time from);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] Nanos usual() const { return thresholds_.of_all().usual; }
  // Each thread's last job that has been taken, and a little more.
  [[nodiscard]] const std::map<PidAndThread, Interval>& last_taken() const { return last_taken_; }
  // The release of the first job that was left for the next examination, which is told once.
  std::optional<Time> first_waiting() { return std::exchange(first_waiting_, std::nullopt); }
  // That of a loop's last iteration.
  [[nodiscard]] std::optional<Time> open_iteration() const { return open_iteration_; }

 private:
  bool is_start_up(Pid pid, const TimedJob& job);
  [[nodiscard]] Thresholds::Threshold threshold_of(Pid pid, bool has_ops) const;
  [[nodiscard]] SeenJob judged(Nanos time, const Thresholds::Threshold& threshold) const;

  std::uint64_t number_;
  std::string name_;
  std::optional<Nanos> over_;
  Thresholds thresholds_;  // not of jobs without ops, such as the hits of a cache, which say nothing of these
  Thresholds with_or_without_ops_;
  std::map<PidAndThread, Interval> last_taken_;
  std::optional<Time> first_waiting_;
  std::optional<Time> open_iteration_;
  std::set<Pid> started_;          // those that are past their start-up
  std::optional<Time> first_job_;  // its release
};

}  // namespace gpuwait
