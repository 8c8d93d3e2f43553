#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/stats/statistics.hpp"

namespace gpuwait {

// For each run, its samples in the order in which they were taken.
using Runs = std::vector<std::vector<Nanos>>;

// How far an interval reaches from its estimate. A margin that the samples cannot bound is absent.
struct Margins {
  std::optional<double> below;
  std::optional<double> above;
};

// One statistic of several runs together. docs/gate.md has the method.
class Pooled {
 public:
  // There must be a sample.
  Pooled(const Runs& runs, Stat stat);

  [[nodiscard]] Stat stat() const { return stat_; }
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] std::int64_t count() const { return std::ssize(sorted_); }
  [[nodiscard]] int runs() const { return runs_; }
  // Counted from 1.
  [[nodiscard]] double nth_largest(std::int64_t place) const;
  // The factor by which correlation between consecutive samples raises the variance: 1 if there is none.
  [[nodiscard]] double variance_inflation() const { return variance_inflation_; }
  // The standard deviation between runs, beyond what their sampling explains.
  [[nodiscard]] double run_noise() const { return run_noise_; }

  // From sampling alone; the true value lies beyond each bound with probability `tail`. A bound that
  // variance inflation moves past the last sample is clamped to that sample, or with `strict` is absent.
  [[nodiscard]] Margins margins(double tail, bool strict = false) const;
  // With the noise between runs. A minimum or a maximum has no interval.
  [[nodiscard]] Estimate estimate(double tail) const;

 private:
  Stat stat_;
  std::vector<double> sorted_;
  int runs_ = 0;
  double value_ = 0;
  double variance_inflation_ = 1;
  double run_noise_ = 0;
};

// The fewest independent samples that bound the statistic on both sides.
std::int64_t samples_needed(Stat stat, double tail);

// The mean of one estimate from each run, for a figure that has no samples to pool.
Estimate mean_of_runs(std::span<const Estimate> runs, double tail);

}  // namespace gpuwait
