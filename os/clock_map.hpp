#pragma once

#include <optional>
#include <span>
#include <vector>

#include "os/host_clock.hpp"

namespace gpuwait {

// The GPU read `gpu` on its timer at some moment between the host's sending and receiving.
struct ClockExchange {
  Time sent;
  Nanos gpu;
  Time received;
};

// The middle of the offsets that all the exchanges allow. They must be close together in time.
ClockReading tightest_reading(std::span<const ClockExchange> exchanges, Nanos tick);

// Turns another clock's times into the trace's: straight lines between readings, and no drift beyond them.
class ClockMap {
 public:
  explicit ClockMap(std::vector<ClockReading> readings);  // at least one

  [[nodiscard]] Time to_host(Nanos other) const;
  [[nodiscard]] Nanos error() const;
  // How much faster the other clock ran. Absent if the readings are too close together to tell to 2 ppm.
  [[nodiscard]] std::optional<double> drift_ppm() const;

 private:
  std::vector<ClockReading> readings_;
};

}  // namespace gpuwait
