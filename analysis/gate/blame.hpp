#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/gate/criteria.hpp"
#include "analysis/waits/diagnosis.hpp"

namespace gpuwait {

// Parts of a latency that are no wait: its own work on the GPU, and the time in which none of its ops waited
// or ran.
inline constexpr std::string_view own_work = "executing";
inline constexpr std::string_view uncovered = "other";

// The mean time under one cause, in the samples that lie around a statistic.
struct CausePart {
  std::string_view cause;  // a cause's name, or one of the two above
  double before = 0;
  double after = 0;
  std::string blocker;  // the one whose time grew most; empty if there is none
  // A wait behind that blocker, if the checked runs have one.
  const Analysis* analysis = nullptr;
  Instance example;

  [[nodiscard]] double growth() const { return after - before; }
};

// The least and the greatest of some samples.
using Band = std::pair<Nanos, Nanos>;
// Those that stand for the statistic: a fifth of the samples around a median, and fewer in the tail, so that
// a rare hiccup is not blamed for a p99.
Band band_of(const Runs& runs, Stat stat);

// The causes of a criterion's time, the one that grew most first. With no baseline, `before` is 0. Empty
// unless the criterion's samples are intervals of time.
std::vector<CausePart> blame(const Criterion& criterion, RunSet checked, RunSet baseline);

}  // namespace gpuwait
