#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "analysis/gate/gate.hpp"

namespace gpuwait::test {

// Keeps what a Judgement points into.
class Gate : public testing::Test {
 protected:
  RunSet run_set(const std::vector<Trace>& traces, const Demands& demands = {}) {
    std::vector<Observation>& runs = run_sets_.emplace_back();
    for (const Trace& each : traces)
      runs.emplace_back(analyses_.emplace_back(each, demands.ranges(), Analysis::Detect::always));
    return runs;
  }
  Judgement against(const Trace& trace, const Trace& baseline, const Demands& demands = {}) {
    return judge_runs(demands, run_set({trace}, demands), run_set({baseline}, demands));
  }
  Check within(const Trace& trace, const Budget& budget) {
    const Demands demands{.budgets = {budget}};
    return judge_runs(demands, run_set({trace}, demands), {}).checks.at(0);
  }

 private:
  std::deque<Analysis> analyses_;
  std::deque<std::vector<Observation>> run_sets_;
};

}  // namespace gpuwait::test
