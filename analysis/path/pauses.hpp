#pragma once

#include <map>

#include "analysis/host/place.hpp"
#include "analysis/jobs/job_set.hpp"

namespace gpuwait {

// Time of a thread outside CUDA that has one reason and one line.
struct Pause {
  Reason reason = Reason::host_code;
  Place place;
  Nanos time{};  // in all
};

// Absent unless samples show one with a third of all the time between the set's jobs.
std::optional<Pause> largest_pause(const Analysis& analysis, const JobSet& set);

// The stretches in which a thread of the set neither used CUDA nor began or ended a job. They hold up all its
// jobs, so they can explain one that overlaps others and has no path. The analysis must outlive it.
class Standstills {
 public:
  Standstills(const Analysis& analysis, const JobSet& set);

  // The largest pause in the job's longest standstill, unless that pause is shorter than `least`.
  [[nodiscard]] std::optional<Pause> longest_in(const TimedJob& job, Nanos least) const;

 private:
  const HostSpans& spans_;
  std::map<ThreadKey, std::vector<Interval>> busy_;  // by their start
};

}  // namespace gpuwait
