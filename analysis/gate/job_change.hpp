#pragma once

#include "analysis/gate/change.hpp"

// How a program's job_time is held to its baseline. docs/gate.md has the method.
namespace gpuwait {

// As judge_change(), but a figure that the baseline cannot pin down is skipped, and so is a tail that these
// samples do not settle, unless it looks worse. The difference has no interval if a side has a single job to
// a run.
JudgedChange judge_job_time(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                            const Risk& risk);

// Jobs that stand far out, and that the baseline has no match for. Several in a row count as one.
struct Stalls {
  Outcome outcome = Outcome::pass;
  std::int64_t count = 0;        // of the set that is least likely to be chance
  std::int64_t in_baseline = 0;  // as long as the shortest of those
  Nanos shortest{};
  std::int64_t jobs = 0;  // in them
};

Stalls judge_stalls(const Runs& baseline, const Runs& checked, const Tolerance& tolerance, const Risk& risk);

// Whether a pass of this statistic says that a typical job has not slowed down.
constexpr bool vouches_for_jobs(Stat stat) { return stat == Stat::mean || stat == Stat::p50; }

}  // namespace gpuwait
