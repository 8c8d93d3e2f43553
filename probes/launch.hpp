#pragma once

#include <cuda_runtime_api.h>

#include "probes/launch_shape.hpp"
#include "trace/device.hpp"

namespace gpuwait {

// Lets the kernel take more shared memory than it may without asking, if the shape wants that.
void allow_shape(cudaKernel_t kernel, const LaunchShape& shape, const Device& device, int static_shared);

void launch(cudaKernel_t kernel, const LaunchShape& shape, void** arguments, cudaStream_t stream);

}  // namespace gpuwait
