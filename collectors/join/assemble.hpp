#pragma once

#include "collectors/join/records.hpp"

namespace gpuwait::importing {

// Joins ops to their launches and waits to their events. Throws Defect unless the trace keeps its invariants.
Trace assemble(Records records);

}  // namespace gpuwait::importing
