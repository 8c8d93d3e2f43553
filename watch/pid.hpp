#pragma once

#include "analysis/jobs/job_set.hpp"

namespace gpuwait {

// What names a process from one snapshot to the next. Each trace has its own ProcessIds.
using Pid = std::int64_t;
using PidAndThread = std::pair<Pid, std::optional<std::uint32_t>>;

inline Pid pid_of(const Trace& trace, ProcessId process) { return trace.processes[process].pid.value_or(0); }
inline Pid pid_of(const Trace& trace, const TimedJob& job) { return pid_of(trace, job.thread.process); }

}  // namespace gpuwait
