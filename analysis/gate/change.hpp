#pragma once

#include <chrono>

#include "analysis/gate/pooled.hpp"
#include "analysis/metrics/verdict.hpp"

namespace gpuwait {

// A change is tolerated up to the greater of a share of the baseline and a time.
struct Tolerance {
  double share = 0.1;
  Nanos time = std::chrono::microseconds(5);

  [[nodiscard]] double of(double baseline) const;
};

// Of a baseline.
inline constexpr int runs_to_show_noise = 3;

// What the chance of a false alarm is divided among.
struct Risk {
  int comparisons = 1;
  double alpha_share = 1;  // this judgement's share, in a sequential test: see run_until_decided()
  // What runs are known to differ by, as a standard deviation, unless the baseline's show it.
  double run_noise = 0;

  // Of one comparison.
  [[nodiscard]] double false_alarms() const;
};

struct JudgedChange {
  Estimate difference;  // new minus old
  double tolerance = 0;
  Outcome outcome = Outcome::undecided;
  double noise = 0;  // the standard deviation that noise between runs gives the difference
};

// Fails if the rise is significant and past the tolerance; else passes if its interval rules out twice that.
JudgedChange judge_change(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                          const Risk& risk);

}  // namespace gpuwait
