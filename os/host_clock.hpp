#pragma once

#include <ctime>

#include "os/time.hpp"

namespace gpuwait {

inline Nanos read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + Nanos(now.tv_nsec);
}

// The trace's clock while it is recorded: CLOCK_MONOTONIC_RAW, which all processes share and NTP leaves
// alone, counted from an origin that they all use.
class HostClock {
 public:
  static HostClock starting_now() { return HostClock(read_clock(CLOCK_MONOTONIC_RAW)); }
  explicit HostClock(Nanos origin) : origin_(origin) {}

  [[nodiscard]] Time now() const { return Time(read_clock(CLOCK_MONOTONIC_RAW) - origin_); }
  [[nodiscard]] Nanos origin() const { return origin_; }

 private:
  Nanos origin_;
};

// Another clock and the trace's at one instant, give or take `error`.
struct ClockReading {
  Nanos other;
  Time host;
  Nanos error;
};

}  // namespace gpuwait
