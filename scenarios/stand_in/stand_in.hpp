#pragma once

#include <string>

#include "analysis/analysis.hpp"

namespace gpuwait {

// The TOML of a scenario that stands in for the contention on a recording's GPU, with a case for each remedy.
// Of the program's names it has only those of its jobs. For a scenario's run it is that scenario. Throws an
// InputError if the trace lacks what it takes.
std::string stand_in_scenario(const Analysis& analysis);

}  // namespace gpuwait
