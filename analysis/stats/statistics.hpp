#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "os/time.hpp"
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

// A 95% interval. A bound that the number of samples cannot give is absent: that side is open.
struct ConfidenceInterval {
  std::optional<double> low;
  std::optional<double> high;

  bool operator==(const ConfidenceInterval&) const = default;
};

struct Estimate {
  double value = 0;
  // Absent for a figure that estimates nothing beyond this run, such as a maximum or a throughput.
  std::optional<ConfidenceInterval> interval;

  bool operator==(const Estimate&) const = default;
};

struct StatEstimate {
  Stat stat = Stat::value;
  Estimate estimate;
};

// Every stat from `min` to `max`, in that order; nothing for no samples. Quantiles are nearest-rank, with
// intervals between order statistics; the mean has Student's. Linear time.
std::vector<StatEstimate> describe_samples(std::vector<Nanos> samples);

// Nearest-rank. There must be a sample. It reorders them.
Nanos quantile_of(std::vector<Nanos>& samples, std::int64_t thousandths);

std::optional<Estimate> median_of(std::vector<Nanos> samples);

// Its interval spans every quotient of a value in one interval by a value in the other.
// Absent unless both estimates are positive.
std::optional<Estimate> ratio_of(const Estimate& numerator, const Estimate& denominator);

}  // namespace gpuwait
