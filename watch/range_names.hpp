#pragma once

#include <deque>

#include "analysis/jobs/job_set.hpp"
#include "collectors/window/window.hpp"

namespace gpuwait {

// Whether a range is one of those that `name` stands for, with or without its numbers.
bool is_named(const std::string& range, const std::optional<std::string>& name);
bool has_open_job(const ProcessSnapshot& process, const std::optional<std::string>& name);

// Follows the ranges beside the jobs' own, since the first that repeat may be only a part of a job.
class RangeNames {
 public:
  struct Outer {
    std::string name;
    Time first;  // when the first of them opened
  };

  // Looks at the chunks after `last_chunk`. Returns ranges that are better jobs, if there are any: ones that
  // have held the jobs twice, and were no longer than `longest`.
  std::optional<Outer> add(const WindowSnapshot& snapshot, std::uint64_t last_chunk,
                           const std::optional<std::string>& jobs, Nanos longest);
  // Learns whether the jobs are whole steps or requests, so that a range around many of them is no job.
  void learn_from(const Analysis& analysis, const JobSet& jobs);

  // Whether some name's first range opened in this time, and outlasted it.
  [[nodiscard]] bool first_opens_in(Interval when) const;
  // A few of the names that have closed, but for that of the jobs.
  [[nodiscard]] std::vector<std::string> others(const std::optional<std::string>& jobs) const;

 private:
  void note(const std::string& name, Interval open);

  std::map<std::string, Interval> firsts_;  // it ends at Time::max() while it is open
  std::map<std::string, Time> around_;      // the first that held a job
  std::map<std::pair<std::int64_t, std::uint32_t>, std::deque<Interval>> last_jobs_;  // by process and thread
  bool jobs_meet_the_host_ = false;
};

// Ranges that overlap on their thread, as an event loop's requests do. An analysis has no path through those,
// so it does not take them for jobs by itself.
std::optional<std::string> overlapping_ranges(const Analysis& analysis);

}  // namespace gpuwait
