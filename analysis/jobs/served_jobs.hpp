#pragma once

#include <set>
#include <span>

#include "analysis/jobs/range_jobs.hpp"

namespace gpuwait {

// For a server whose request threads hand their work to one worker, as to an executor or a batcher. Several
// jobs are then open at a launch, and it is for those that wake first once its results are there.
//
// Returns, by OpId, which ops of `workers` it has given to jobs. It gives none in a process whose jobs do not
// overlap, or that has several workers: times alone do not say which of them a job waited for.
std::vector<bool> give_to_served_jobs(const Trace& trace, std::span<RangeJob> jobs,
                                      const std::set<ThreadKey>& workers);

}  // namespace gpuwait
