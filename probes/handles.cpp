#include "probes/handles.hpp"

#include <algorithm>
#include <cstring>

#include "probes/cuda_error.hpp"
#include "text/units.hpp"

namespace gpuwait {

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
