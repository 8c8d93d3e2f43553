#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/gate/blame.hpp"
#include "analysis/gate/criteria.hpp"
#include "analysis/gate/looks.hpp"

namespace gpuwait {

// One criterion, judged.
struct Check {
  Criterion criterion;
  Outcome outcome = Outcome::undecided;
  std::string reason;  // why it is undecided or skipped
  std::optional<Reading> measured;
  std::optional<Reading> baseline;
  std::optional<Change> change;
  std::optional<std::int64_t> samples_needed;  // if it has too few
  bool more_runs_can_help = false;
  std::vector<CausePart> causes;  // of a failure
};

// It points into the observations.
struct Judgement {
  Standing standing;
  std::vector<Check> checks;
  std::vector<std::string> doubts;       // sentences; any makes every check undecided
  std::vector<std::string> differences;  // sentences on the baseline
  std::size_t worst_run = 0;  // the first in doubt, or else the worst at the first check that did not pass
};

// A pure function. `checked` is not empty; `look` is as in Risk.
Judgement judge_runs(const Demands& demands, RunSet checked, RunSet baseline, double look = 1);

// The same for the baseline alone, with every cause of every figure's mean in the checks of the medians.
Judgement compare_runs(const Demands& demands, RunSet checked, RunSet baseline);

}  // namespace gpuwait
