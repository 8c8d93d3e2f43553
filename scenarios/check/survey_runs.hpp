#pragma once

#include <exception>
#include <filesystem>
#include <vector>

#include "reports/report.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

struct SurveyRuns {
  std::vector<Report> reports;
  std::exception_ptr failure;  // of the last experiment that broke
};

// The other experiments run with the probes alone, so that tracing adds nothing to their figures.
bool survey_needs_cupti(const Scenario& experiment);

// Runs every experiment of scenarios/survey/, and writes its trace into the folder.
SurveyRuns run_survey(const Device& device, const std::filesystem::path& folder);

}  // namespace gpuwait
