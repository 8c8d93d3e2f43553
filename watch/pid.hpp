#pragma once

#include "analysis/jobs/job_set.hpp"

namespace gpuwait {

// What names a process from one snapshot to the next. Each trace has its own ProcessIds.
using Pid = std::int64_t;

inline Pid pid_of(const Trace& trace, const TimedJob& job) {
  return trace.processes[job.thread.process].pid.value_or(0);
}

}  // namespace gpuwait
