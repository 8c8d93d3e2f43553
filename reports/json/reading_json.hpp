#pragma once

#include <cmath>

#include "analysis/metrics/reading.hpp"
#include "reports/json/json_output.hpp"

namespace gpuwait {

// Times are whole nanoseconds.
inline Json quantity(std::optional<double> value, Unit unit) {
  return value && unit == Unit::nanoseconds ? Json(std::llround(*value)) : or_null(value);
}

inline Json reading_json(const Reading& reading) {
  const ConfidenceInterval interval = reading.estimate.interval.value_or(ConfidenceInterval{});
  return {{"value", quantity(reading.estimate.value, reading.unit)},
          {"unit", name_of(reading.unit)},
          {"ci_low", quantity(interval.low, reading.unit)},
          {"ci_high", quantity(interval.high, reading.unit)},
          {"samples", reading.samples},
          {"lower_bound", reading.lower_bound}};
}

}  // namespace gpuwait
