#pragma once

#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "reports/report.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/run/runner.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// What the program is given as its first argument when it starts itself.
inline constexpr const char* worker_argument = "--serve-as-worker";
inline constexpr const char* keeper_argument = "--serve-as-mps-keeper";

// As load_scenario(), and throws an InputError too if a command of the scenario could not be started or
// recorded.
Scenario load_runnable(const ScenarioInput& input, bool cupti);

// The GPU with this CUDA ordinal. From here on, this process and its children avoid other users' MPS daemons.
Device open_device(int ordinal);

enum class ShowProgress : bool { no, yes };

// Runs the scenario with this program as its workers. Throws only before any GPU work.
RunResult measure(const ScenarioInput& input, Scenario scenario, const Device& device, bool cupti,
                  ShowProgress show);

struct SurveyRuns {
  std::vector<Report> reports;
  std::exception_ptr failure;  // of the last experiment that broke
};

// The other experiments run with the probes alone, so that tracing adds nothing to their figures.
bool survey_needs_cupti(const Scenario& experiment);

// Runs every experiment of scenarios/survey/, and writes its trace into the folder.
SurveyRuns run_survey(const Device& device, const std::filesystem::path& folder);

}  // namespace gpuwait
