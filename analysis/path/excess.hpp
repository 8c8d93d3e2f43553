#pragma once

#include <map>

#include "analysis/jobs/job_set.hpp"
#include "analysis/path/segment.hpp"

namespace gpuwait {

// A job's path, or the mean of several, summed so that it can be compared with another's.
using PathTimes = std::map<std::pair<Reason, Place>, Nanos>;

// `place` is the segment's own, and `thread` that of its job. Returns where its time went.
PathTimes::key_type add_to_path_times(PathTimes& times, const Analysis& analysis, ThreadKey thread,
                                      const Segment& segment, Place place);

// Time that some jobs spend more than the usual ones.
struct Excess {
  Reason reason = Reason::unknown;
  Place place;  // with most of it
  Nanos time{};
  bool is_before_job = false;  // they begin so much later, and `place` is what came before
  Nanos in_place{};
};

// The reason that has most of it. Absent if both are empty.
std::optional<Excess> largest_excess(const PathTimes& times, PathTimes usual);

}  // namespace gpuwait
