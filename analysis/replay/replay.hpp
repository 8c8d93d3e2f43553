#pragma once

#include "analysis/replay/setting.hpp"

namespace gpuwait {

struct Replayed {
  std::vector<Interval> jobs;  // from the release to the end of each of the workload's
  bool is_whole = true;        // false if the links form a cycle, as those of a damaged trace can
  bool was_shared = false;     // some GPU had two kernels at once
};

// Runs the workload on a model of the GPUs.
Replayed replay(const Setting& setting);

}  // namespace gpuwait
