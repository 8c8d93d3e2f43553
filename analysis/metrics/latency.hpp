#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/metrics/overload.hpp"
#include "analysis/metrics/summary_row.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

// For each task of the trial: its rows with all copies pooled, then each named step's, then each copy's.
void append_task_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, TrialId trial,
                      std::span<const Overload> overloads);

// The ops of one name on one device, in a trace without tasks. Each name has some sixty rows, and a program
// can have many thousands of names, so the rows are made only when they are asked for.
struct KernelGroup {
  DeviceId device{};
  std::string_view name;
  std::vector<const Op*> ops;
  Nanos total{};
  Nanos device_total{};

  bool operator==(const KernelGroup&) const = default;
};

// In the order of their names.
void append_kernel_groups(std::vector<KernelGroup>& groups, const Trace& trace, const DeviceWork& work);
// An op is released when its launch call starts.
std::vector<SummaryRow> rows_of(const TraceIndex& index, const KernelGroup& kernel);

}  // namespace gpuwait
