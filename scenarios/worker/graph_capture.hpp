#pragma once

#include "probes/probe_log.hpp"
#include "scenarios/worker/task_steps.hpp"

namespace gpuwait {

// The task's steps as one graph, already uploaded. Its other streams fork from the first and join it again.
OwnedGraphExec capture_graph(const TaskSpec& task, TaskSteps& steps, const ProbeLog& log);

}  // namespace gpuwait
