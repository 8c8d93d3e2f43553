#include "probes/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "text/units.hpp"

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

OwnedEvent make_event(bool blocking_sync) {
  cudaEvent_t event = nullptr;
  check(
      cudaEventCreateWithFlags(&event, cudaEventDisableTiming | (blocking_sync ? cudaEventBlockingSync : 0)),
      "creating an event");
  return OwnedEvent(event);
}

void* allocate_zeroed_device(std::size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, std::max<std::size_t>(bytes, 1)),
        "allocating " + format_bytes(static_cast<std::int64_t>(bytes)) + " on the GPU");
  DeviceMemory<void> memory(address);
  // cudaMemset returns early, and non-blocking streams would not wait for it.
  check(cudaMemset(address, 0, bytes), "clearing memory");
  check(cudaStreamSynchronize(cudaStreamLegacy), "clearing memory");
  return memory.release();
}

void* allocate_zeroed_pinned(std::size_t bytes) {
  void* address = nullptr;
  check(cudaHostAlloc(&address, std::max<std::size_t>(bytes, 1), cudaHostAllocMapped | cudaHostAllocPortable),
        "pinning " + format_bytes(static_cast<std::int64_t>(bytes)) + " of host memory");
  return std::memset(address, 0, bytes);
}

}  // namespace gpuwait
