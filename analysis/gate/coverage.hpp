#pragma once

#include "analysis/gate/gate.hpp"

namespace gpuwait {

// Skipped kernels may hold only a small part of a run set's GPU time. Of those that hold more, the check of
// the median duration becomes undecided, the heaviest first.
void require_coverage(std::vector<Check>& checks, RunSet run_set);

}  // namespace gpuwait
