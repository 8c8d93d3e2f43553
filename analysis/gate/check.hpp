#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/gate/blame.hpp"
#include "analysis/gate/criteria.hpp"
#include "analysis/gate/job_change.hpp"
#include "analysis/gate/reasons.hpp"

namespace gpuwait {

// One criterion, judged.
struct Check {
  Criterion criterion;
  Outcome outcome = Outcome::undecided;
  std::string reason;  // why it is undecided or skipped, and what would decide it
  std::optional<Reading> measured;
  std::optional<Reading> baseline;
  std::optional<JudgedChange> change;
  std::optional<Stalls> stalls;
  std::optional<std::int64_t> samples_needed;  // if it has too few
  bool more_runs_can_help = false;
  std::vector<CausePart> causes;    // of a failure
  std::vector<ReasonPart> reasons;  // in their place, for a metric of jobs
  Boxed<ReasonPart> pause;          // for a job_period: what lies between the jobs, if samples show it
};

Stat stat_of(const Criterion& criterion);

// Absent if any run lacks the figure.
std::optional<Reading> reading_in(RunSet run_set, const Criterion& criterion, double tail);

Check check_budget(const Criterion& criterion, RunSet checked, double alpha_share);
Check check_change(const Criterion& criterion, const Demands& demands, RunSet checked, RunSet baseline,
                   Risk risk);

}  // namespace gpuwait
