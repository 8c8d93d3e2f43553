#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/plan/shape.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// "name" if there is one copy, else "name#0", "name#1", ...
std::string copy_name(const std::string& name, int copy, int copies);

// One copy of one of the mix's tasks, with no waits for the others, for a tenth of the time.
Mix alone(const Mix& mix, std::size_t task);

// A long trial is measured in passes, between which the clocks are matched again.
std::vector<Timing> passes_of(const Mix& mix);

// How long back-to-back and timed tasks may go on after the measured time, for the measured jobs to end.
Nanos cool_down_of(const Mix& mix);

// No job of the task can be quicker.
Nanos shortest_job(const TaskSpec& task);

// How long a step or a kernel may take before it counts as stuck.
Nanos timeout_of(const Mix& mix);

// A kernel step on this GPU, as far as can be told before its code is loaded and its partition made.
FittedKernel fit_in_advance(const Step& step, const Device& device);

// Throws an InputError for a launch that this GPU can never do, and marks as skipped the points that need a
// feature which it lacks.
void fit_to_device(Scenario& scenario, const Device& device);

}  // namespace gpuwait
