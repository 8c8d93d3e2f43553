#pragma once

#include <deque>

#include "analysis/jobs/job_set.hpp"
#include "watch/job_names.hpp"
#include "watch/pid.hpp"

namespace gpuwait {

// Chooses the ranges that are a program's jobs, as they come to light. The first that repeat may be only a
// part of a job, and a program can have several kinds of job. docs/watching.md gives the rules.
class RangeNames {
 public:
  struct Options {
    JobNames ranges;  // if there are any, they are the only ones
    std::optional<Nanos> over;
    Nanos hang_after{};
  };

  explicit RangeNames(Options options) : options_(std::move(options)), jobs_(options_.ranges) {}

  // Each of these two may change the names. It then returns when the first range of a new one opened, or else
  // Time::max(). The first looks at the chunks after `last_chunk`, and the second at an analysis of the
  // present names and the detected jobs.
  std::optional<Time> read(const WindowSnapshot& snapshot, std::uint64_t last_chunk);
  std::optional<Time> learn_from(const WindowSnapshot& snapshot, const Analysis& analysis);

  [[nodiscard]] const JobNames& jobs() const { return jobs_; }
  [[nodiscard]] bool gives_way_to_a_loop() const;
  // When the last range closed of the names that gave way to a loop.
  [[nodiscard]] Time loop_begins() const { return loop_begins_; }
  // Whether gpuwait chose such ranges, and has seen too few to know how long one can take.
  [[nodiscard]] bool is_rare(const std::string& range) const;
  // If such ranges have held jobs, the longest of them.
  [[nodiscard]] std::optional<Nanos> longest_around_jobs(const std::string& range) const;
  // Whether some name's first range opened in this time, and outlasted it.
  [[nodiscard]] bool first_opens_in(Interval when) const;
  // A few of the names that have closed, and are no jobs.
  [[nodiscard]] std::vector<std::string> others() const;

 private:
  // A family of ranges.
  struct Known {
    std::string name;  // that of all its ranges, or the family's once they differ
    Interval first;    // it ends at Time::max() while it is open
    Time last_close;
    Time close_before_last;
    std::int64_t closes = 0;
    Time last_open;
    PidAndThread thread;  // of the last close
    std::int64_t closes_when_chosen = 0;
    std::optional<Interval> last_around_jobs;
    Nanos longest_around_jobs{};
    bool meets_the_host = false;  // as whole steps and requests do
    int like_requests = 0;        // how many of its ranges were so, since it last was watched
    bool was_replaced = false;    // by a range around it
    bool stands_alone = false;    // it has been like a request since then
  };
  struct Thread {
    std::map<std::string, std::deque<Interval>> last_jobs;
    Time last_close;
    Time new_after;  // the ranges that closed by then may lie in one that an analysis lacks
  };

  [[nodiscard]] const Known* known_of(const std::string& range) const;
  [[nodiscard]] Nanos longest_job() const;
  Known& note(const std::string& name, Interval open);
  void note_open_ranges(const ProcessSnapshot& process);
  std::optional<Time> add_range(PidAndThread id, const std::string& name, Interval open);
  std::optional<Time> add_if_better(Known& outer, Interval open,
                                    const std::map<std::string, std::size_t>& held);
  [[nodiscard]] std::vector<const Range*> new_candidates(const std::map<PidAndThread, Time>& open_jobs,
                                                         const Trace& trace) const;
  bool give_way_to(const Trace& trace, const JobSet& loop);
  void forget_requests_beside(const JobSet& loop);
  std::optional<Time> add_requests(const std::map<PidAndThread, Time>& open_jobs, const Analysis& analysis);
  // Returns when its first range opened, if it is new and there is room for it.
  std::optional<Time> add_job_name(Known& known);

  Options options_;
  JobNames jobs_;
  std::map<std::string, Known> known_;  // by family
  std::map<PidAndThread, Thread> threads_;
  Time window_start_;
  Time now_;
  Time loop_begins_;
};

}  // namespace gpuwait
