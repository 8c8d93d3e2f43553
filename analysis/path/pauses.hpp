#pragma once

#include "analysis/host/place.hpp"
#include "analysis/jobs/job_set.hpp"

namespace gpuwait {

// Time between jobs that has one reason and one line.
struct Pause {
  Reason reason = Reason::host_code;
  Place place;
  Nanos time{};  // in all
};

// Absent unless samples show one with a third of all the time between the set's jobs.
std::optional<Pause> largest_pause(const Analysis& analysis, const JobSet& set);

}  // namespace gpuwait
