#include "analysis/metrics/verdict.hpp"

#include <array>
#include <limits>

namespace gpuwait {

std::string_view name_of(Outcome outcome) {
  constexpr auto names = std::to_array<std::string_view>({"pass", "fail", "undecided", "skipped"});
  return names.at(index_of(outcome));
}

Outcome judge(const Reading& reading, const Expectation& expectation) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Estimate& estimate = reading.estimate;
  const ConfidenceInterval interval =
      estimate.interval.value_or(ConfidenceInterval{estimate.value, estimate.value});
  const double low = interval.low.value_or(-infinity);
  const double high = reading.lower_bound ? infinity : interval.high.value_or(infinity);
  const double min = expectation.min.value_or(-infinity);
  const double max = expectation.max.value_or(infinity);
  if (min <= low && high <= max) return Outcome::pass;
  if (high < min || max < low) return Outcome::fail;
  return Outcome::undecided;
}

}  // namespace gpuwait
