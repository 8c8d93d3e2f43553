#pragma once

#include "scenarios/load/step_loader.hpp"
#include "scenarios/load/sweep.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// Reads the timing, processes and tasks of one point.
Mix load_mix(const toml::table& document, const Sweep& sweep, const Bindings& point, StepSource& source);

}  // namespace gpuwait
