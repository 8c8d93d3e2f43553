#include "scenarios/check/survey_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "analysis/survey/survey.hpp"
#include "os/interruption.hpp"
#include "scenarios/check/measure.hpp"
#include "scenarios/library.hpp"
#include "trace/store/file.hpp"

namespace gpuwait {

bool survey_needs_cupti(const Scenario& experiment) {
  // Copies have no probes, so only CUPTI sees them.
  const auto is_copy = [](const Step& step) { return step.as<CopyStep>() != nullptr; };
  for (const Mix& mix : experiment.mixes) {
    for (const TaskSpec& task : mix.tasks) {
      if (std::ranges::any_of(task.steps, is_copy)) return true;
    }
  }
  return facts_need_cupti(experiment.source.name);
}

SurveyRuns run_survey(const Device& device, const std::filesystem::path& folder) {
  SurveyRuns runs;
  for (std::size_t done = 0; const BuiltIn& experiment : survey_scenarios()) {
    const ScenarioInput input{.path = std::string(experiment.name), .text = std::string(experiment.text)};
    const Scenario scenario = load_scenario(input);
    const std::string& name = scenario.source.name;
    const std::filesystem::path path = folder / (name + ".gpuwait");
    const TraceOutput file(path);
    std::cerr << fmt::format("survey: {} of {}: {}\n", ++done, survey_scenarios().size(), name);
    RunResult result = measure(input, scenario, device, survey_needs_cupti(scenario), ShowProgress::no);
    check_interruption();
    if (result.failure) runs.failure = result.failure;
    file.write(result.trace);
    runs.reports.emplace_back(path, std::move(result.trace));
  }
  return runs;
}

}  // namespace gpuwait
