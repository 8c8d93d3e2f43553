#pragma once

#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// The ordinary cost of a launch, by ProcessId: the median time from launch call to start of the process's
// ops that found their device idle, or failing those the least time of any. Processes of one name are
// pooled, since a worker is started anew for each trial and may find the GPU idle only when alone.
std::vector<Nanos> launch_costs(const TraceIndex& index);

}  // namespace gpuwait
