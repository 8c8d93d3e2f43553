#pragma once

#include <optional>
#include <vector>

#include "os/time.hpp"
#include "trace/metric.hpp"

namespace gpuwait {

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

std::optional<Estimate> median_of(std::vector<Nanos> samples);

// Its interval spans every quotient of a value in one interval by a value in the other.
// Absent unless both estimates are positive.
std::optional<Estimate> ratio_of(const Estimate& numerator, const Estimate& denominator);

}  // namespace gpuwait
