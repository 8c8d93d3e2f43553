#pragma once

#include "analysis/jobs/job_set.hpp"

// What an analysis of the watched ranges says about ranges of other names.
namespace gpuwait {

// A range around so many whole jobs may be an epoch. One around fewer is a step of several batches.
inline constexpr std::size_t many_jobs = 10;

// Whether most wait for the GPU or exchange data with the host before the next begins, as no layer of a pass
// does. Absent unless some thread has two jobs.
std::optional<bool> do_most_meet_the_host(const Analysis& analysis, const JobSet& set);

// Whether some overlap a watched job of their own thread, or most begin inside one of their process, as those
// of a backward pass do.
bool nest_with_watched(const Analysis& analysis, const JobSet& found);

// Of these ranges, the outermost that are like whole requests: they launch kernels that no watched job has,
// and meet the host. If they `would_replace_a_loop`, there are none unless they hold nearly all its work and
// are not just the phases of its iterations.
std::vector<const Range*> requests_among(const Analysis& analysis, std::vector<const Range*> ranges,
                                         bool would_replace_a_loop);

// Of `ranges`, those that are like whole requests too, and of whose name one of `requests` holds many.
std::vector<const Range*> steps_in_epochs(const Analysis& analysis, std::vector<const Range*> ranges,
                                          std::span<const Range* const> requests);

}  // namespace gpuwait
