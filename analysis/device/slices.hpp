#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/metrics/summary_row.hpp"
#include "os/time.hpp"
#include "trace/id.hpp"

namespace gpuwait {

class TraceIndex;
struct DeviceWork;

// One context's turn on the GPU.
struct Slice {
  ProcessId process{};
  std::uint32_t context = 0;
  Interval turn;

  bool operator==(const Slice&) const = default;
};

// How the contexts on one device shared it in one trial.
struct Slicing {
  std::optional<TrialId> trial;
  DeviceId device{};
  std::int64_t contexts = 0;
  std::vector<Slice> slices;  // in the order of their start, warm-up and cool-down included
  // The time in the windows in which two contexts executed at once. Nothing forces it to be zero, and unless
  // it is, the contexts were not time sliced.
  Nanos overlap{};
  bool from_probes = true;  // or else from context-switch events, whose turns include part of each switch

  bool operator==(const Slicing&) const = default;
};

// Absent unless two or more contexts that are not MPS clients ran probed kernels, or had recorded turns.
std::optional<Slicing> find_slices(const TraceIndex& index, const DeviceWork& work);

// slice_length, switch_cost and gpu_share.
void append_slice_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, const DeviceWork& work,
                       const Slicing& slicing);

}  // namespace gpuwait
