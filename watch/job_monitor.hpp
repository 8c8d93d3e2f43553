#pragma once

#include "watch/examination.hpp"
#include "watch/loops.hpp"
#include "watch/range_names.hpp"
#include "watch/thresholds.hpp"

namespace gpuwait {

// Finds the jobs in one snapshot after another, each once, and tells the slow ones.
class JobMonitor {
 public:
  struct Options {
    std::optional<std::string> range;
    std::optional<Nanos> over;
  };
  using Samples = std::function<host::SampledProcesses(Interval, bool with_native_stacks)>;

  JobMonitor(Options options, const SpoolControl& control, Samples samples)
      : options_(std::move(options)),
        control_(control),
        samples_(std::move(samples)),
        name_(options_.range) {}

  // Those that have ended since the last call. Until `is_last`, the very latest wait for the next, since
  // their records may still be on the way.
  Examination examine(std::shared_ptr<const WindowSnapshot> snapshot, bool is_last, bool with_native_stacks);

  // Of the ranges that are the jobs, once there are some.
  [[nodiscard]] const std::optional<std::string>& name() const { return name_; }
  [[nodiscard]] std::vector<std::string> other_names() const { return names_.others(name_); }
  [[nodiscard]] bool has_seen_jobs() const { return has_seen_jobs_; }
  [[nodiscard]] const Loops& loops() const { return loops_; }
  // Time whose records were gone before they could be examined.
  [[nodiscard]] Nanos unexamined() const { return unexamined_; }

 private:
  using ThreadId = std::pair<std::int64_t, std::optional<std::uint32_t>>;

  void rename(const std::optional<std::string>& name);
  void begin_anew();
  bool is_start_up(Pid pid, const TimedJob& job);
  [[nodiscard]] SeenJob judged(Nanos time, const Thresholds::Threshold& threshold) const;
  [[nodiscard]] std::vector<SeenJob> jobs_older_than(const WindowSnapshot& snapshot) const;
  std::optional<Time> start_of_news(const WindowSnapshot& snapshot, bool is_last);
  [[nodiscard]] Time before_input(const WindowSnapshot& snapshot, Time from) const;
  [[nodiscard]] Time before_last_work(const WindowSnapshot& snapshot, Time from) const;
  const JobSet* choose_set(const WindowSnapshot& snapshot, const Analysis& analysis);
  std::vector<const TimedJob*> new_jobs(const Trace& trace, const JobSet& set, bool is_last);
  void add_jobs(Examination& found, bool is_last);
  [[nodiscard]] decltype(Examination::analyse) analyser_of(
      std::shared_ptr<const WindowSnapshot> snapshot) const;

  Options options_;
  const SpoolControl& control_;
  Samples samples_;
  std::optional<std::string> name_;
  RangeNames names_;
  Thresholds thresholds_;
  std::uint64_t series_ = 0;
  std::uint64_t last_chunk_ = 0;
  Time examined_until_;
  std::optional<Time> first_waiting_;       // the release of the first job that was left for the next call
  std::optional<Time> open_iteration_;      // that of a loop's last, which ends only when the next begins
  std::map<ThreadId, Interval> last_told_;  // each thread's last job that has been told, and a little more
  Loops loops_;
  std::set<Pid> started_;          // those that are past their start-up
  std::optional<Time> first_job_;  // its release, of these ranges or this loop
  bool has_seen_jobs_ = false;
  Nanos unexamined_{};
};

}  // namespace gpuwait
