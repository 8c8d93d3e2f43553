#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <optional>

#include "trace/device.hpp"

namespace gpuwait {

using Dimensions = std::array<std::uint32_t, 3>;

inline std::int64_t volume(const Dimensions& dimensions) {
  return std::int64_t{dimensions[0]} * dimensions[1] * dimensions[2];
}

struct LaunchShape {
  Dimensions grid{1, 1, 1};
  Dimensions block{1, 1, 1};
  int dynamic_shared = 0;
  std::optional<int> carveout_percent;
  bool cooperative = false;
  std::optional<Dimensions> cluster;
};

// Lets the kernel take more shared memory than it may without asking, if the shape wants that.
void allow_shape(cudaKernel_t kernel, const LaunchShape& shape, const Device& device, int static_shared);

void launch(cudaKernel_t kernel, const LaunchShape& shape, void** arguments, cudaStream_t stream);

}  // namespace gpuwait
