#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/gate/check.hpp"
#include "analysis/gate/sequential.hpp"

namespace gpuwait {

// It points into the traces that were judged.
struct Judgement {
  Standing standing;
  std::vector<Check> checks;
  std::int64_t unlisted = 0;             // skipped checks that are not among them, where there are very many
  std::vector<std::string> doubts;       // sentences; any makes every check undecided
  std::vector<std::string> differences;  // sentences on the baseline
  std::string why_open;                  // sentences on an undecided verdict that no single check explains
  std::size_t worst_run = 0;  // the first doubtful run, or else the worst in the check that gave the verdict
};

// A pure function. `checked` is not empty; `alpha_share` is as in Risk.
Judgement judge_runs(const Demands& demands, RunSet checked, RunSet baseline, double alpha_share = 1);

// For `compare`: no budgets, and each check of a median lists the causes of that metric's mean, failed or
// not.
Judgement compare_runs(const Demands& demands, RunSet checked, RunSet baseline);

// Parts of judge_runs(), in doubts.cpp.

// Why no verdict may rest on these runs, as phrases that follow "the trace" or "the baseline".
std::vector<std::string> doubts_about(RunSet run_set);

// Whether some run lacks ranks that another has.
bool lack_different_ranks(RunSet checked, RunSet baseline);

// Sentences on how the baseline's GPU, driver, collector or scenario differs.
std::vector<std::string> differences_between(RunSet checked, RunSet baseline);

}  // namespace gpuwait
