#pragma once

#include "watch/examination.hpp"
#include "watch/job_series.hpp"
#include "watch/loops.hpp"
#include "watch/range_names.hpp"

namespace gpuwait {

// Analyses what is new in one snapshot after another, and finds each job once.
class JobMonitor {
 public:
  using Samples = std::function<host::SampledProcesses(Interval, bool with_native_stacks)>;

  JobMonitor(const RangeNames::Options& options, const SpoolControl& control, Samples samples);

  // Those that have ended since the last call. Until `is_last`, the very latest wait for the next, since
  // their records may still be on the way.
  Examination examine(std::shared_ptr<const WindowSnapshot> snapshot, bool is_last, bool with_native_stacks);

  [[nodiscard]] const RangeNames& names() const { return names_; }
  [[nodiscard]] bool has_seen_jobs() const { return first_job_.has_value(); }
  [[nodiscard]] const Loops& loops() const { return loops_; }
  // Time whose records were gone before they could be examined.
  [[nodiscard]] Nanos unexamined() const { return unexamined_; }
  // Of the ops since the first job, the share that was in none.
  [[nodiscard]] double share_in_no_job() const;

 private:
  void follow_names();
  [[nodiscard]] const JobSeries* series_of(const Activity& activity, const RangeActivity& range) const;
  [[nodiscard]] std::vector<SeenJob> jobs_older_than(const WindowSnapshot& snapshot) const;
  [[nodiscard]] std::map<const JobSeries*, Time> first_new_records(const WindowSnapshot& snapshot) const;
  std::optional<Time> start_of_news(const WindowSnapshot& snapshot, std::optional<Time> new_name,
                                    bool is_last);
  [[nodiscard]] Time before_input(const WindowSnapshot& snapshot, std::span<const JobSeries* const> with_news,
                                  Time from) const;
  void count_ops(const Examination& found);
  void add_jobs(Examination& found, const JobSet& set, bool is_last);
  [[nodiscard]] decltype(Examination::analyse) analyser_of(
      std::shared_ptr<const WindowSnapshot> snapshot) const;

  RangeNames::Options options_;
  const SpoolControl& control_;
  Samples samples_;
  RangeNames names_;
  JobNames followed_;
  std::map<std::string, JobSeries> series_;  // one for each name, or else one for the loop, with no name
  std::uint64_t numbers_ = 0;                // of the series
  std::uint64_t last_chunk_ = 0;
  Time examined_until_;
  Loops loops_;
  std::optional<Time> first_job_;
  std::uint64_t counted_chunk_ = 0;
  Nanos unexamined_{};
  std::int64_t ops_ = 0;  // since the first job
  std::int64_t ops_in_jobs_ = 0;
};

}  // namespace gpuwait
