#pragma once

#include <string>
#include <vector>

#include "analysis/gate/observation.hpp"

namespace gpuwait {

// Why no verdict may rest on these runs, as phrases that follow "the trace" or "the baseline".
std::vector<std::string> doubts_about(RunSet run_set);

// Sentences on how the baseline's GPU, driver, collector or scenario differs.
std::vector<std::string> differences_between(RunSet checked, RunSet baseline);

}  // namespace gpuwait
