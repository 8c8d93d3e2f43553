// The least that tracing can cost: CUPTI's kernel and launch-call records, thrown away. Load it through
// CUDA_INJECTION64_PATH. It shares no code with the recorder.

#include <cupti.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace {

constexpr std::size_t buffer_size = std::size_t{4} << 20U;
constexpr int spare_buffers = 8;

std::mutex mutex;
// Never destroyed: CUPTI can call back while the program exits.
auto& spare = *new std::vector<std::uint8_t*>;

void accept(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
            std::size_t /*used*/) {
  std::fill_n(buffer, buffer_size, 0);
  const std::scoped_lock lock(mutex);
  spare.push_back(buffer);
}

void request(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::scoped_lock lock(mutex);
  if (spare.empty()) spare.push_back(new std::uint8_t[buffer_size]());
  *buffer = spare.back();
  spare.pop_back();
  *size = buffer_size;
  *most_records = 0;
}

// A floor that recorded nothing would pass for a very low one.
void check(CUptiResult result) {
  if (result != CUPTI_SUCCESS) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" int InitializeInjection() {
  for (int i = 0; i < spare_buffers; ++i) accept(nullptr, 0, new std::uint8_t[buffer_size], 0, 0);
  std::uint8_t on = 1;
  std::size_t size = sizeof on;
  check(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &on));
  check(cuptiActivityRegisterCallbacks(request, accept));
  check(cuptiActivityEnableRuntimeApi(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 1));
  check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  return 1;
}
