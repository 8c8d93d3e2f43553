#pragma once

#include "scenarios/run/runner.hpp"

namespace gpuwait {

// The GPU that CUDA numbers so, reached with no MPS daemon in between.
Device open_device(int ordinal);

enum class ShowProgress : bool { no, yes };

// Runs the scenario with this program as its workers. Throws only before any GPU work.
RunResult measure(const ScenarioInput& input, Scenario scenario, const Device& device, bool cupti,
                  ShowProgress show);

}  // namespace gpuwait
