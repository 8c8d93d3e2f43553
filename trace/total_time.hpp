#pragma once

#include "trace/trace.hpp"

namespace gpuwait {

// Analyses add times up in 64 bits. Throws a Defect if the trace's are so long that a sum could overflow.
void check_total_time(const Trace& trace);

}  // namespace gpuwait
