#pragma once

#include "analysis/path/excess.hpp"
#include "watch/seen_job.hpp"
#include "watch/thresholds.hpp"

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

  static bool is_usual(Nanos time, Nanos usual) { return time <= usual + usual / 4; }

  // Fills in the reasons and causes of these jobs of the set, and clears those that only seem slow. Returns
  // whether the set had usual jobs to compare each slow one with.
  bool explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs);
  void keep_only(const std::set<Thresholds::Pid>& pids);

 private:
  void judge(const JobSet& set, std::span<const Segment> path, SeenJob& seen) const;

  Options options_;
  // From the last comparison, for when a process has lately had only slow jobs. A place holds only in its
  // own trace, so these have none.
  std::map<Thresholds::Pid, PathTimes> usual_reasons_;
};

}  // namespace gpuwait
