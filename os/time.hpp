#pragma once

#include <chrono>

namespace gpuwait {

using Nanos = std::chrono::nanoseconds;

// The one host clock of a trace. Its zero is the start of the recording.
struct TraceClock {
  using duration = Nanos;
};
using Time = std::chrono::time_point<TraceClock, Nanos>;

// Half open: [start, end).
struct Interval {
  Time start;
  Time end;

  [[nodiscard]] Nanos length() const { return end - start; }
  [[nodiscard]] bool contains(Time time) const { return start <= time && time < end; }
  [[nodiscard]] bool overlaps(const Interval& other) const { return start < other.end && other.start < end; }
  auto operator<=>(const Interval&) const = default;
};

}  // namespace gpuwait
