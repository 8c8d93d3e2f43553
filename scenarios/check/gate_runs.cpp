#include "scenarios/check/gate_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "collectors/import/open_traces.hpp"
#include "scenarios/check/measure.hpp"
#include "text/error.hpp"

namespace gpuwait {

GateRuns::GateRuns(const std::vector<std::string>& paths, const Demands& demands)
    : ranges_(demands.ranges()) {
  std::vector<NamedTrace> traces = open_traces(paths, Merge::simultaneous);
  for (const NamedTrace& each : traces) {
    const NamedTrace& first = *std::ranges::find_if(
        traces, [&](const NamedTrace& other) { return other.trace.ops == each.trace.ops; });
    if (&first != &each && !each.trace.ops.empty())
      throw InputError(each.name + " is the same run as " + first.name +
                       ", and would count twice; give it once");
  }
  for (NamedTrace& each : traces) add(std::move(each.trace));
}

void GateRuns::add(Trace trace) {
  observations_.emplace_back(analyses_.emplace_back(std::move(trace), ranges_));
}

ScenarioJudgement judge_scenario(const RepeatedScenario& scenario, const Demands& demands, GateRuns& checked,
                                 RunSet baseline) {
  using Clock = std::chrono::steady_clock;
  ScenarioJudgement judged;
  const Clock::time_point start = Clock::now();
  const auto add_run = [&] {
    const std::int64_t runs = std::ssize(checked.runs());
    if (judged.failure || (runs > 0 && (Clock::now() - start) * (runs + 1) / runs > scenario.max_time))
      return false;
    ScenarioInput input = scenario.input;
    if (runs > 0) {
      std::cerr << "Run " << runs + 1 << ", to be sure\n";
      std::erase_if(input.overrides, [](const std::string& each) { return each.starts_with("seed="); });
      input.overrides.push_back(fmt::format("seed={}", (scenario.seed + runs) % INT64_MAX));
    }
    RunResult result =
        measure(input, load_scenario(input), scenario.device, scenario.cupti, ShowProgress::yes);
    judged.failure = result.failure;
    if (result.failure && result.trace.trials.empty()) {
      if (runs == 0) std::rethrow_exception(result.failure);
      return false;
    }
    checked.add(std::move(result.trace));
    return true;
  };
  run_until_decided(add_run, [&](double alpha_share) {
    judged.judgement = judge_runs(demands, checked.runs(), baseline, alpha_share);
    return judged.judgement.standing;
  });
  return judged;
}

}  // namespace gpuwait
