#pragma once

#include "scenarios/run/runner.hpp"

namespace gpuwait {

// Throws an InputError too if a command of the scenario could not be started or recorded.
Scenario load_runnable(const ScenarioInput& input, bool cupti);

// The GPU that CUDA numbers so, reached with no MPS daemon in between.
Device open_device(int ordinal);

enum class ShowProgress : bool { no, yes };

// Runs the scenario with this program as its workers. Throws only before any GPU work.
RunResult measure(const ScenarioInput& input, Scenario scenario, const Device& device, bool cupti,
                  ShowProgress show);

}  // namespace gpuwait
