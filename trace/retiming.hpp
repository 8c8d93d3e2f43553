#pragma once

#include <cmath>

#include "os/time.hpp"

namespace gpuwait {

// Takes the times of one trace to another's clock.
struct Retiming {
  Nanos shift{};
  double drift = 0;  // what the other clock gains in a unit of time

  [[nodiscard]] Time operator()(Time time) const {
    return time + shift + Nanos(std::llround(drift * static_cast<double>(time.time_since_epoch().count())));
  }
  [[nodiscard]] Interval operator()(Interval interval) const {
    return {(*this)(interval.start), (*this)(interval.end)};
  }
};

}  // namespace gpuwait
