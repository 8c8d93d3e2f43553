#include "probes/launch.hpp"

#include "probes/runtime.hpp"

namespace gpuwait {

void allow_shape(cudaKernel_t kernel, const LaunchShape& shape, const Device& device, int static_shared) {
  const DeviceLimits& limits = device.limits.value();
  if (static_shared + shape.dynamic_shared <= limits.shared_per_block) return;
  // Always the most, since other steps may launch the same kernel with other sizes.
  check(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        limits.shared_per_block_opt_in - static_shared, device.ordinal),
        "raising a kernel's limit on shared memory");
}

void launch(cudaKernel_t kernel, const LaunchShape& shape, void** arguments, cudaStream_t stream) {
  std::array<cudaLaunchAttribute, 3> attributes{};
  unsigned count = 0;
  const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    attributes.at(count).id = id;
    return attributes.at(count++).val;
  };
  if (shape.carveout_percent) {
    add(cudaLaunchAttributePreferredSharedMemoryCarveout).sharedMemCarveout = *shape.carveout_percent;
  }
  if (shape.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
  if (const auto& cluster = shape.cluster) {
    add(cudaLaunchAttributeClusterDimension).clusterDim = {(*cluster)[0], (*cluster)[1], (*cluster)[2]};
  }
  const cudaLaunchConfig_t config{
      .gridDim = {shape.grid[0], shape.grid[1], shape.grid[2]},
      .blockDim = {shape.block[0], shape.block[1], shape.block[2]},
      .dynamicSmemBytes = static_cast<std::size_t>(shape.dynamic_shared),
      .stream = stream,
      .attrs = attributes.data(),
      .numAttrs = count,
  };
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
}

}  // namespace gpuwait
