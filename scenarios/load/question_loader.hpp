#pragma once

#include <vector>

#include "scenarios/load/sweep.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// Reads `question`, [figures], [[answer]] and [[expect]]. There is one mix for each of the sweep's points.
Question load_question(const toml::table& document, const Sweep& sweep, const std::vector<Mix>& mixes);

}  // namespace gpuwait
