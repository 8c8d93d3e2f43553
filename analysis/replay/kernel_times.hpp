#pragma once

#include "analysis/replay/workload.hpp"

// Both read only what any profiler records, and no probe.
namespace gpuwait {

// What takes turns on a GPU. All clients of MPS have the same.
std::optional<ContextKey> sliced_context_of(const TraceIndex& index, const Op& op);

// The length of a time slice and the cost of a switch, where the trace shows them.
void measure_slices(const Analysis& analysis, Workload& workload);

// How much of its measured time each kernel would take with the GPU to itself.
void estimate_kernel_times(const Analysis& analysis, Workload& workload);

}  // namespace gpuwait
