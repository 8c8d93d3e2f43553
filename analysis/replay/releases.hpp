#pragma once

#include "analysis/replay/owners.hpp"

namespace gpuwait {

// Where a stretch's host work begins and closes, each with its measured time, and where all its work has
// ended.
struct StretchMoments {
  Workload::Moment start = Workload::zero;
  Time started;
  Workload::Moment close = Workload::zero;
  Time closed;
  Workload::Moment end = Workload::zero;
};

// Links each stretch to what releases it, and lists the workload's jobs. A job that followed an earlier one
// moves with it; one that came by the clock stays.
void add_releases(const Analysis& analysis, const Ownership& ownership,
                  const std::map<const TimedJob*, StretchMoments>& moments, Workload& workload);

// Whether the jobs of one thread that do not follow each other back to back come by the clock, and not after
// a pause.
bool come_by_clock(std::span<const TimedJob* const> jobs);

}  // namespace gpuwait
