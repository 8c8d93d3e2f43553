#include "analysis/metrics/job_times.hpp"

#include <algorithm>

namespace gpuwait {

JobTimes times_of(const Job& job, std::span<const Op* const> ops) {
  JobTimes times;
  if (!job.seen) return times;
  times.completion = *job.seen - job.release;
  times.cpu_time = job.cpu_time;
  if (!job.whole || ops.empty()) return times;

  Interval ran = ops.front()->ran;
  Time first_launch = Time::max();
  bool every_launch_known = true;  // the call that is missing may have been the first
  for (const Op* op : ops) {
    ran = {std::min(ran.start, op->ran.start), std::max(ran.end, op->ran.end)};
    if (op->launch) {
      first_launch = std::min(first_launch, op->launch->start);
    } else {
      every_launch_known = false;
    }
  }
  times.start = ran.start;
  times.end = ran.end;
  times.start_latency = ran.start - job.release;
  times.response = ran.end - job.release;
  if (every_launch_known) {
    times.release_lag = first_launch - job.release;
    times.launch_latency = ran.start - first_launch;
  }
  return times;
}

}  // namespace gpuwait
