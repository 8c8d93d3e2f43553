#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/gate/budget.hpp"
#include "analysis/gate/change.hpp"
#include "analysis/gate/observation.hpp"

namespace gpuwait {

// What the user asks of the gate, beyond the scenario's own expectations.
struct Demands {
  std::vector<Budget> budgets;
  Tolerance tolerance;
  // If any of these is given, only they are compared with the baseline.
  std::vector<std::string> tasks;
  std::vector<Selector> selectors;

  [[nodiscard]] std::vector<std::string> ranges() const;
  [[nodiscard]] bool chooses_work() const { return !tasks.empty() || !selectors.empty(); }
};

// One figure at one point, held to bounds or, with none, to the baseline.
struct Criterion {
  Measure measure;
  std::optional<Selector> selector;
  std::vector<Parameter> point;  // the values that tell its point from the others
  std::optional<double> min;
  std::optional<double> max;
  std::string obstacle;  // why it cannot be measured at all
  std::string old_name;  // of its kernel in the baseline, if that differs
  // A detail of a program whose jobs are compared. It can fail, but does not hold up a pass.
  bool is_detail = false;

  [[nodiscard]] Criterion in_baseline() const;
  // Whether it compares a program's job_time with the baseline's. Its stat `max` stands for new stalls.
  [[nodiscard]] bool compares_jobs() const;
  // Likewise of job_period, which is a detail.
  [[nodiscard]] bool compares_periods() const;
  [[nodiscard]] bool is_budget() const { return min || max; }
};

// The expectations of the scenario, then the budgets. `checked` is not empty.
std::vector<Criterion> budget_criteria(const Demands& demands, RunSet checked, RunSet baseline);

// For everything that either run set has, or that the demands choose.
// A program's jobs come first.
using CriterionVisitor = std::function<void(const Criterion&)>;
void visit_baseline_criteria(const Demands& demands, RunSet checked, RunSet baseline,
                             const CriterionVisitor& visit);

}  // namespace gpuwait
