#pragma once

#include <memory>

#include "analysis/path/bottlenecks.hpp"
#include "analysis/replay/what_if.hpp"

namespace gpuwait {

// A prediction within this share of the measured time is no change.
inline constexpr double least_predicted_gain = 0.02;

// The changes that fit a bottleneck, each of them alone or with those that it needs, the simplest first.
std::vector<std::vector<Change>> changes_for(const Analysis& analysis, const PathProfile& profile,
                                             const Bottleneck& bottleneck);

// What the remedies for bottlenecks are predicted to do. Each is worked out when first asked for, on the
// first jobs only of a large trace.
class Forecasts {
 public:
  struct Forecast {
    std::vector<Prediction> tried;     // those that could be made
    const Prediction* best = nullptr;  // the simplest that gains most of what any does. Null if none gains
  };

  explicit Forecasts(const Analysis& analysis) : analysis_(analysis) {}

  // Nothing is tried where the only change that fits is to take the bottleneck away, which is its gain.
  const Forecast& of(const PathProfile& profile, const Bottleneck& bottleneck);

 private:
  const Analysis& analysis_;
  std::map<std::optional<TrialId>, WhatIf> trials_;
  std::map<std::pair<const JobSet*, Reason>, Forecast> forecasts_;
};

}  // namespace gpuwait
