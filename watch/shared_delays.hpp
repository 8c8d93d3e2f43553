#pragma once

#include <deque>
#include <span>

#include "watch/seen_job.hpp"

namespace gpuwait {

// Where jobs of several names are watched, one stretch of time can count for two of them. Only the job that
// caused it is slow.
class SharedDelays {
 public:
  // Clears the jobs that are slow only by the time of others, which may be of earlier calls.
  void discount(std::span<SeenJob> jobs);

 private:
  // For a slow job inside it, as a step is in an epoch.
  [[nodiscard]] Nanos lost_inside(const SeenJob& job) const;
  // For GPU work that its thread had queued in earlier jobs of another name.
  [[nodiscard]] Nanos lost_behind(const SeenJob& job, std::span<const SeenJob> jobs) const;

  std::deque<std::pair<SeenJob, Nanos>> last_slow_;  // each with the excess that is its own
  std::map<std::pair<PidAndThread, std::string>, std::pair<Time, Time>>
      last_ends_;  // on the host, and on the GPU
};

}  // namespace gpuwait
