#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "probes/launch_shape.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/step.hpp"
#include "trace/device.hpp"

namespace gpuwait {

// What a kernel's code takes. A user's kernel shows it only once it is loaded.
struct KernelNeeds {
  int registers = 0;
  int static_shared = 0;
};

struct FittedKernel {
  LaunchShape shape;
  std::int64_t wave = 1;  // how many of its blocks the SMs hold at once
};

// Turns a kernel step's sizes into numbers for `sms` SMs of this GPU. Throws an InputError for a launch that
// could never start, and Unsupported for a feature that the GPU lacks.
FittedKernel fit_kernel(const Step& step, const KernelNeeds& needs, const Device& device, int sms);

// Throws an InputError if parts of a mix that are each valid cannot go together.
void check_consistency(const Mix& mix);

// Throws an InputError that names the step, if the mix's events, locks or syncs could never all be served.
// What depends on timing is left to the watchdog.
void check_for_deadlock(const Mix& mix);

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
