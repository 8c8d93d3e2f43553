#include "probes/cuda_error.hpp"

#include <fmt/core.h>

namespace gpuwait {

void throw_cuda_error(cudaError_t status, std::string_view doing) {
  const std::string message =
      fmt::format("{} while {} ({})", cudaGetErrorString(status), doing, cudaGetErrorName(status));
  if (status == cudaErrorNotSupported || status == cudaErrorMemoryAllocation ||
      status == cudaErrorCooperativeLaunchTooLarge || status == cudaErrorInvalidClusterSize) {
    // These leave the context usable, but would be reported again by the next call that asks.
    cudaGetLastError();
    throw Unsupported(message);
  }
  throw RunError(message);
}

}  // namespace gpuwait
