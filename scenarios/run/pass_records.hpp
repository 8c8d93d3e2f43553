#pragma once

#include <optional>
#include <span>
#include <vector>

#include "os/clock_map.hpp"
#include "scenarios/run/protocol.hpp"
#include "scenarios/scenario.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// One task thread in one pass.
struct ThreadPass {
  const TaskSpec& spec;
  const TaskLog& log;
  TaskId id;
  std::span<const StreamId> streams;
  std::vector<std::optional<JobId>> jobs;  // for each job in the log; absent if it is not measured
  const ClockMap& gpu_clock;
};

// Gives the joiner what one process's threads logged in a pass and what CUPTI saw of it, if it was on. In the
// trace that comes back:
// - an op's launch is the interval that its thread logged, and a graph's nodes are in the order of creation;
// - the calls are the steps' syncs, allocations and event calls, and CUPTI's overheads on those threads;
// - the `number` of a call's stream is the index of that stream in the scenario's trace;
// - the counters are what CUPTI lost.
Trace join_pass(const Activity& activity, std::span<const ThreadPass> threads);

// Adds one process's pass to a scenario's trace: the joined ops with their tasks, jobs and probes, the
// kernels that only a probe saw, and the calls. Counts what does not add up.
void add_pass(Trace& trace, const Activity& activity, std::span<const ThreadPass> threads);

}  // namespace gpuwait
