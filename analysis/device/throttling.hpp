#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// What a lowered SM clock cost one kernel.
struct Slowdown {
  Nanos added{};
  Throttle why = Throttle::unknown;
  std::uint32_t megahertz = 0;
  std::uint32_t full_megahertz = 0;  // its GPU's highest in the trace
  bool is_compared = false;          // with runs at the full clock; or else `added` is an upper bound
};

// A kernel that waits for memory loses less than the clock does. So it is held to its own runs at the full
// clock, where it has some.
class Throttling {
 public:
  explicit Throttling(const TraceIndex& index);

  [[nodiscard]] std::optional<Slowdown> of(const Op& kernel) const;

 private:
  struct Clocks {
    std::vector<SmClock> readings;  // in order
    std::uint32_t full = 0;
  };
  using Kernel = std::tuple<DeviceId, NameId, Maybe<ShapeId>>;

  [[nodiscard]] Kernel kind_of(const Op& op) const {
    return {trace_->streams[op.stream].device, op.name, op.shape};
  }
  // Null before its GPU's first reading.
  [[nodiscard]] const SmClock* clock_of(const Op& op) const;
  [[nodiscard]] bool is_full(const SmClock& clock) const;

  const TraceIndex* index_;
  const Trace* trace_;
  std::map<DeviceId, Clocks> clocks_;
  std::map<Kernel, Nanos> at_full_clock_;  // the median
};

}  // namespace gpuwait
