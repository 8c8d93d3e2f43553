#pragma once

#include <string>

#include "reports/report.hpp"

namespace gpuwait {

// The sentence that a report leads with: the scenario's first answer, or failing that how long the most
// urgent task waited at its worst point.
std::string headline_of(const Report& report);

}  // namespace gpuwait
