#pragma once

#include <vector>

#include "scenarios/load/sweep.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// One [[expect]] table, without its points. The arguments are as for load_measure.
Expectation load_expectation(const FieldTable& table, const std::vector<const Mix*>& mixes,
                             std::vector<std::string> other_keys = {});

// Reads `question`, [figures], [[answer]] and [[expect]]. There is one mix for each of the sweep's points.
Question load_question(const toml::table& document, const Sweep& sweep, const std::vector<Mix>& mixes);

}  // namespace gpuwait
