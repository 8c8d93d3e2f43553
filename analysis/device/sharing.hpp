#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// How far a device's work ran together. Both figures are absent if it is unknown when some op executed.
struct Sharing {
  std::optional<double> concurrency;
  std::optional<double> serialization;
  std::int64_t ops = 0;       // that ran inside the windows
  std::int64_t contests = 0;  // separate stretches in which two or more streams held work
};

// `launch_costs` is by ProcessId.
Sharing measure_sharing(const TraceIndex& index, const DeviceWork& work, std::span<const Nanos> launch_costs);

}  // namespace gpuwait
