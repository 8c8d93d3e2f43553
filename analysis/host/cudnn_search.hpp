#pragma once

#include <vector>

#include "analysis/jobs/thread_groups.hpp"

namespace gpuwait {

// cuDNN's autotuner runs in native code, where a Python stack cannot show it. But it leaves a pattern: one
// trial after another, each of other kernels, each timed between two events and waited for.
struct CudnnSearch {
  ThreadKey thread;
  Interval trials;
  Time earliest;  // the end of the thread's last launch before them; it lists and compiles candidates after
                  // that
};

std::vector<CudnnSearch> find_cudnn_searches(const Trace& trace);

}  // namespace gpuwait
