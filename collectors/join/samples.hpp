#pragma once

#include <span>

#include "trace/retiming.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Copies the samples and core waits that lie `within` once they are shifted, with the stacks that they need.
// `processes` has the id in `into` of each process of `from`.
void append_samples(Trace& into, const Trace& from, std::span<const ProcessId> processes,
                    const Retiming& retiming, Interval within = {Time::min(), Time::max()});

// Gives the trace of one process the samples of `sampled`, which is on its clock, with their notes and
// counters. Only the time in which the process used CUDA is kept.
void add_samples(Trace& trace, const Trace& sampled);

}  // namespace gpuwait
