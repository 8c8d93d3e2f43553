#pragma once

#include <map>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/path/pauses.hpp"
#include "analysis/path/segment.hpp"
#include "analysis/ranks/late_ranks.hpp"

namespace gpuwait {

// The segments of one reason on the paths of a set's jobs; for `host_code` and `blocked`, those of one place.
// Times are means over the jobs that count.
struct Bottleneck {
  Reason reason = Reason::unknown;
  std::optional<Cause> cause;             // the largest, for contention and host functions
  Place place;                            // the largest
  std::vector<const Op*> other_blockers;  // one for each other place with a third as much or more
  Nanos time{};
  Nanos gain{};                // how much shorter a job is when the graph is replayed without them
  std::int64_t jobs = 0;       // in which it gains over half of that
  std::int64_t stretches = 0;  // in all jobs
  Segment longest;             // at that place; of contention, among the ops of the name that waited most
  // For `launch_bound`: the functions that samples found running, each with its share, the greatest first.
  std::vector<std::pair<CodeId, double>> functions;
  // For `host_code`, which pools a function's lines: the same of those.
  std::vector<std::pair<Place, double>> lines;
  // For `straggler`, whose place is what the late jobs spend longer on.
  std::optional<Straggling> straggling;

  [[nodiscard]] std::optional<std::uint32_t> late_rank() const {
    return straggling && straggling->rank() != nullptr ? std::optional(straggling->rank()->rank)
                                                       : std::nullopt;
  }
};

// The jobs at one end of the distribution, and what they would gain most by.
struct JobGroup {
  std::int64_t jobs = 0;
  Nanos job_time{};                      // their mean
  Nanos compute{};                       // likewise
  std::optional<Bottleneck> bottleneck;  // with its gain in those jobs
};

// Where the time of a set's jobs went. Start-up is left out.
struct PathProfile {
  const JobSet* set = nullptr;
  std::int64_t jobs = 0;
  Nanos job_time{};  // the mean
  Nanos compute{};   // the mean of their paths' time in kernels
  std::int64_t ops = 0;
  std::optional<Nanos> untraced;        // the mean without `profiler`, if what recording costs is known
  std::vector<Bottleneck> bottlenecks;  // that gain 2% or more, the greatest gain first
  JobGroup typical;                     // the middle half
  JobGroup slowest;  // the slowest twentieth, of those that stand out, and what sets them apart
  std::map<JobId, Nanos> lateness;  // what a rank's own lateness adds to `straggler`, by its job
  std::optional<Pause> between;     // what the jobs' threads did most between one job and the next
};

PathProfile profile_paths(const Analysis& analysis, const JobSet& set);

}  // namespace gpuwait
