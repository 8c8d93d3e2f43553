#pragma once

#include <filesystem>
#include <string>

#include "analysis/replay/constants.hpp"

namespace gpuwait {

struct SavedSurvey {
  std::string gpu;
  SurveyFacts facts;
};

// `path` is a survey.csv, or the folder that holds it. Throws an InputError if it is neither.
SavedSurvey read_survey(std::filesystem::path path);

}  // namespace gpuwait
