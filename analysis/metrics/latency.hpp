#pragma once

#include <span>
#include <vector>

#include "analysis/metrics/overload.hpp"
#include "analysis/metrics/summary_row.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

// For each task of the trial: its rows with all copies pooled, then each named step's, then each copy's.
void append_task_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, TrialId trial,
                      std::span<const Overload> overloads);

// For a device in a trace without tasks: rows for each name of op. An op is released when its launch call
// starts.
void append_kernel_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, const DeviceWork& work);

}  // namespace gpuwait
