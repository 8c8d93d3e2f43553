#pragma once

#include "watch/seen_job.hpp"
#include "watch/usual_paths.hpp"

namespace gpuwait {

// Follows the paths of jobs, and names what the slow ones spent more time on than usual ones of their
// process.
class SlowCauses {
 public:
  struct Options {
    bool wants_all_reasons = false;
    bool has_fixed_threshold = false;
  };

  explicit SlowCauses(Options options) : options_(options) {}

  // Whether a job of this time is like the usual ones of the process of `seen`.
  static bool is_usual(Nanos time, const SeenJob& seen) {
    return time <= std::min(seen.usual * 5 / 4, seen.over);
  }

  // Fills in the reasons and causes of these jobs of the set, and clears those that only seem slow. Returns
  // whether the set had usual jobs to compare each slow one with.
  bool explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs);
  void keep_only(const std::set<Pid>& pids) { usual_paths_.keep_only(pids); }

 private:
  [[nodiscard]] std::map<ProcessId, std::vector<JobId>> choose_usual_jobs(
      const Trace& trace, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) const;
  void judge(const Trace& trace, const JobSet& set, const TimedJob& job, std::span<const Segment> path,
             SeenJob& seen) const;

  Options options_;
  UsualPaths usual_paths_;
};

// The slowest, of jobs of which some are slow. But ranks that wait for a late one are as slow as it is, and
// only its job says why: of the processes that had one delay together, it takes the one that the others
// waited for.
const SeenJob& most_telling(std::span<const SeenJob> jobs);

}  // namespace gpuwait
