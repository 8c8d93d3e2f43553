#pragma once

#include "scenarios/scenario.hpp"

namespace gpuwait {

// Throws an InputError if parts of a mix that are each valid cannot go together.
void check_consistency(const Mix& mix);

}  // namespace gpuwait
