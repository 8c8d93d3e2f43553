#pragma once

#include <cstdint>
#include <optional>

#include "trace/metric.hpp"

namespace gpuwait {

// Of each side of a 95% interval.
inline constexpr double usual_tail = 0.025;

// Ranks count from 1. One outside 1 to n is a bound that n samples cannot give.
struct Ranks {
  std::int64_t low = 0;
  std::int64_t value = 0;
  std::int64_t high = 0;
};

// Absent for a stat that is no quantile. Thousandths keep a rank exact: in floating point, the ceiling of
// 0.9 * n can be one too high.
std::optional<std::int64_t> thousandths_of(Stat stat);

constexpr std::int64_t rank_of(std::int64_t count, std::int64_t thousandths) {
  return ((count * thousandths) + 999) / 1000;
}

// The true quantile lies past each bound with a probability of at most `tail`, whatever the distribution.
Ranks ranks_of(std::int64_t count, std::int64_t thousandths, double tail);

// How many standard deviations leave this tail of a normal distribution.
double deviations_for(double tail);
// The same for Student's distribution.
double deviations_for(double tail, double freedom);

}  // namespace gpuwait
