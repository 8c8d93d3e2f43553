#pragma once

#include <vector>

#include "analysis/gate/blame.hpp"
#include "analysis/host/place.hpp"
#include "analysis/jobs/job_set.hpp"

namespace gpuwait {

// The mean time of one reason on the paths of some jobs.
struct ReasonPart {
  Reason reason = Reason::unknown;
  double before = 0;
  double after = 0;
  // Where it moved most in that direction, and the trace and jobs that this is in.
  Place place;
  const Analysis* analysis = nullptr;
  const JobSet* set = nullptr;

  [[nodiscard]] double growth() const { return after - before; }
};

// For a metric of jobs: over those whose sample lies in each side's band. They add up to those jobs' mean
// job_time on both sides, and the one that grew most comes first.
std::vector<ReasonPart> blame_reasons(const Criterion& criterion, RunSet checked, Band now, RunSet baseline,
                                      Band then);

// Only its reason and its place.
std::optional<ReasonPart> largest_pause_in(const Criterion& criterion, RunSet run_set);

}  // namespace gpuwait
