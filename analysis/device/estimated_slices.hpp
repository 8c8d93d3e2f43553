#pragma once

#include "trace/trace.hpp"

namespace gpuwait {

// Where several contexts share a GPU without MPS and nothing recorded their turns, gives their kernels an
// executing time and gaps, and says so in a note. Contexts that run at the same time get equal shares, one
// after the other: the gaps' lengths are estimates, and their places nominal.
void estimate_time_slices(Trace& trace);

// If not, estimate_time_slices() has nothing to do.
bool has_several_contexts(const Trace& trace);

}  // namespace gpuwait
