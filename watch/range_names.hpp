#pragma once

#include <deque>

#include "analysis/jobs/job_set.hpp"
#include "watch/job_names.hpp"

namespace gpuwait {

// Chooses the ranges that are a program's jobs, as they come to light. The first that repeat may be only a
// part of a job, and a program can have several kinds of job. docs/watching.md gives the rules.
class RangeNames {
 public:
  struct Options {
    std::optional<std::string> range;  // then it is the only one
    std::optional<Nanos> over;
    Nanos hang_after{};
  };

  explicit RangeNames(Options options);

  // Each of these two may change the names. It then returns when the first range of a new one opened, or else
  // Time::max(). The first looks at the chunks after `last_chunk`, and the second at an analysis of the
  // present names and the detected jobs.
  std::optional<Time> read(const WindowSnapshot& snapshot, std::uint64_t last_chunk);
  std::optional<Time> learn_from(const WindowSnapshot& snapshot, const Analysis& analysis);

  [[nodiscard]] const JobNames& jobs() const { return jobs_; }
  [[nodiscard]] bool gives_way_to_a_loop() const;
  // If such ranges have held jobs, the longest of them.
  [[nodiscard]] std::optional<Nanos> longest_around_jobs(const std::string& range) const;
  // Whether some name's first range opened in this time, and outlasted it.
  [[nodiscard]] bool first_opens_in(Interval when) const;
  // A few of the names that have closed, and are no jobs.
  [[nodiscard]] std::vector<std::string> others() const;

 private:
  using ThreadId = std::pair<std::int64_t, std::uint32_t>;
  struct Known {
    Interval first;  // it ends at Time::max() while it is open
    Time last_close;
    std::int64_t closes = 0;
    std::optional<Interval> last_around_jobs;
    Nanos longest_around_jobs{};
    bool meets_the_host = false;  // as whole steps and requests do
  };

  [[nodiscard]] const Known* known_of(const std::string& range) const;
  // Null once there are too many names.
  Known* note(const std::string& family, Interval open);
  void note_open_ranges(const ProcessSnapshot& process);
  std::optional<Time> add_range(ThreadId thread, const std::string& name, Interval open);
  std::optional<Time> add_if_better(const std::string& name, Known& outer, Interval open,
                                    const std::map<std::string, std::size_t>& held);
  bool add_job_name(const std::string& name);

  Options options_;
  JobNames jobs_;
  std::map<std::string, Known> known_;  // by family
  std::map<ThreadId, std::map<std::string, std::deque<Interval>>> last_jobs_;
};

}  // namespace gpuwait
