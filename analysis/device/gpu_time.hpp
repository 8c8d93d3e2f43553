#pragma once

#include <span>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// A stretch of a GPU's time, in four parts that add up to it. docs/metrics.md defines them.
struct GpuTime {
  Nanos compute{};
  Nanos exposed_communication{};
  Nanos exposed_copy{};
  Nanos idle{};

  [[nodiscard]] Nanos span() const { return compute + exposed_communication + exposed_copy + idle; }
  GpuTime& operator+=(const GpuTime& more);
};

// When some ops had their GPU computing, communicating or copying.
class GpuActivities {
 public:
  GpuActivities(const Trace& trace, std::span<const Op* const> ops,
                std::span<const Op* const> migrations = {});

  // From the first op's start to the last op's end.
  [[nodiscard]] Interval extent() const { return extent_; }
  [[nodiscard]] GpuTime during(Interval when) const;

 private:
  Interval extent_{Time::max(), Time::min()};
  TimeSet computing_;
  TimeSet communicating_;  // and not computing
  TimeSet copying_;        // and neither of those
};

}  // namespace gpuwait
