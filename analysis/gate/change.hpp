#pragma once

#include <chrono>

#include "analysis/gate/pooled.hpp"
#include "analysis/metrics/verdict.hpp"

namespace gpuwait {

// A change is tolerated up to the greater of a share of the baseline and a time.
struct Tolerance {
  double share = 0.1;
  Nanos time = std::chrono::microseconds(5);
};

// What the chance of a false alarm is divided among.
struct Risk {
  int comparisons = 1;
  double alpha_share = 1;  // this judgement's share, in a sequential test: see run_until_decided()
};

struct Change {
  Estimate difference;  // new minus old
  double tolerance = 0;
  Outcome outcome = Outcome::undecided;
};

// Fails if the rise is significant and past the tolerance; else passes if its interval rules out twice that.
Change judge_change(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                    const Risk& risk);

}  // namespace gpuwait
