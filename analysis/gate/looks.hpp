#pragma once

#include <functional>

#include "analysis/metrics/verdict.hpp"

namespace gpuwait {

struct Standing {
  Outcome outcome = Outcome::undecided;
  bool more_runs_can_help = false;
};

// Looks after 1, 2, 4... runs, and gives each look half the share of the risk that the one before had, so
// that all of them together risk no more than a single one would. A first run that fails is confirmed by a
// second. `add_run` returns false, having added none, when there is no time for another; its first call must
// add one.
inline void look_until_decided(const std::function<bool()>& add_run,
                               const std::function<Standing(double)>& look) {
  int runs = 0;
  for (int wanted = 1;; wanted *= 2) {
    const int before = runs;
    while (runs < wanted && add_run()) ++runs;
    if (runs == before) return;
    const Standing standing = look(0.5 / wanted);
    const bool go_on = standing.outcome == Outcome::fail
                           ? runs == 1
                           : standing.outcome == Outcome::undecided && standing.more_runs_can_help;
    if (!go_on || runs < wanted) return;
  }
}

}  // namespace gpuwait
