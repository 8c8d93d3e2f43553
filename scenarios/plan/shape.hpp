#pragma once

#include <cstdint>

#include "probes/launch.hpp"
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

}  // namespace gpuwait
