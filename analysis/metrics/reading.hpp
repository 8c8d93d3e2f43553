#pragma once

#include <cstdint>
#include <string>

#include "analysis/metrics/summary_row.hpp"
#include "analysis/stats/statistics.hpp"
#include "trace/question.hpp"

namespace gpuwait {

// The value of a measure at one point.
struct Reading {
  Estimate estimate;
  Unit unit = Unit::ratio;
  std::int64_t samples = 0;  // for a relation, rounds
  bool share = false;        // people read it as a percentage
  bool lower_bound = false;  // the task was overloaded

  bool operator==(const Reading&) const = default;
};

Reading reading_of(const SummaryRow& row);

// A value of the measure for people to read: "977 µs", or for a share "98%".
std::string format_measured(double value, const Measure& measure);
// The same for a reading's value, or for a bound of its interval.
std::string format_measured(double value, const Reading& reading);

Unit unit_of(const Measure& measure);

}  // namespace gpuwait
