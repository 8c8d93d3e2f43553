#pragma once

#include "analysis/trace_index.hpp"

namespace gpuwait {

// Where several contexts share a GPU without MPS and nothing recorded their turns, estimates their kernels'
// executing time and gaps. Contexts that run at the same time get equal shares, one after the other: the
// gaps' lengths are estimates, and their places nominal.
SliceEstimates estimate_time_slices(const TraceIndex& index);

}  // namespace gpuwait
