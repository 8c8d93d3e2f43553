#pragma once

#include <functional>

#include "analysis/metrics/verdict.hpp"

namespace gpuwait {

// The verdict on all checks, from the runs so far.
struct Standing {
  Outcome outcome = Outcome::undecided;
  bool more_runs_can_help = false;
};

// A sequential test with alpha spending. The runs are judged after 1, 2, 4... of them, and `judge` is given
// 1/2, 1/4, 1/8... as its share of alpha, the allowed chance of a wrong verdict. So all judgements together
// err no more often than a single one would. A first run that fails is confirmed by a second.
// `add_run` returns false, having added none, when there is no time for another; its first call must add one.
inline void run_until_decided(const std::function<bool()>& add_run,
                              const std::function<Standing(double)>& judge) {
  int runs = 0;
  for (int wanted = 1;; wanted *= 2) {
    const int before = runs;
    while (runs < wanted && add_run()) ++runs;
    if (runs == before) return;
    const Standing standing = judge(0.5 / wanted);
    const bool go_on = standing.outcome == Outcome::fail
                           ? runs == 1
                           : standing.outcome == Outcome::undecided && standing.more_runs_can_help;
    if (!go_on || runs < wanted) return;
  }
}

}  // namespace gpuwait
