#pragma once

#include <cstdint>
#include <optional>

#include "os/time.hpp"
#include "trace/id.hpp"

namespace gpuwait {

class TraceIndex;
struct DeviceWork;

// Long stretches in which kernels were off the GPU and nothing in the trace executed: the sign of another
// user of the GPU.
struct Interference {
  std::optional<TrialId> trial;
  DeviceId device{};
  std::int64_t stretches = 0;
  Nanos lost{};      // their total length
  Nanos measured{};  // the length of the windows

  bool operator==(const Interference&) const = default;
};

std::optional<Interference> find_interference(const TraceIndex& index, const DeviceWork& work);

}  // namespace gpuwait
