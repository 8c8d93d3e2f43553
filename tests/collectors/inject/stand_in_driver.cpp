// Stands in for libcuda.so.1: it loads the injection library, and describes one GPU.

#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#include "tests/collectors/inject/stand_in.hpp"

namespace gpuwait::stand_in {
namespace {

std::atomic<bool> started;
thread_local std::uint32_t reserved_correlation = 0;

}  // namespace

State& state() {
  static State shared;
  return shared;
}

std::uint64_t now() {
  constexpr std::uint64_t boot_time = 1'800'000'000'000'000'000;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return boot_time + static_cast<std::uint64_t>((time.tv_sec * 1'000'000'000) + time.tv_nsec);
}

std::uint32_t next_correlation() {
  while (reserved_correlation == 0) reserved_correlation = ++state().calls;
  return reserved_correlation;
}

std::uint32_t report_call(std::uint64_t start, CUpti_CallbackId driver_call, CUpti_CallbackId runtime_call) {
  CUpti_ActivityAPI call{};
  call.kind = CUPTI_ACTIVITY_KIND_DRIVER;
  call.cbid = driver_call;
  call.start = start;
  call.end = now();
  call.threadId = static_cast<std::uint32_t>(gettid());
  call.correlationId = next_correlation();
  reserved_correlation = 0;
  report(call);
  call.kind = CUPTI_ACTIVITY_KIND_RUNTIME;
  call.cbid = runtime_call;
  call.start -= 100;
  if (runtime_call != 0) report(call);
  return call.correlationId;
}

}  // namespace gpuwait::stand_in

using namespace gpuwait::stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's header declares these.
CUresult cuInit(unsigned /*flags*/) {
  state().has_gpu = true;
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH")) {
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr || reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))() != 1)
      return CUDA_ERROR_UNKNOWN;
  }
  CUpti_ActivityDevice5 device{};
  device.kind = CUPTI_ACTIVITY_KIND_DEVICE;
  device.name = "as CUPTI names it";
  cuDeviceGetUuid_v2(&device.uuid, 0);
  report(device);
  CUpti_ActivityContext3 made{};
  made.kind = CUPTI_ACTIVITY_KIND_CONTEXT;
  made.contextId = context;
  made.nullStreamId = default_stream;
  report(made);
  started = true;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  if (!started) return CUDA_ERROR_NOT_INITIALIZED;
  report_call(now(), CUPTI_DRIVER_TRACE_CBID_cuDeviceGetCount);
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice /*device*/) {
  std::memset(uuid, 0xab, sizeof *uuid);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  *bytes = std::size_t{8} << 30U;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* chosen = std::getenv("STAND_IN_DRIVER_VERSION");
  *version = chosen == nullptr ? 13010 : std::stoi(chosen);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, "Stand-in GPU", static_cast<std::size_t>(length));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      *value = 0;
      break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      *value = 9;
      break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      *value = 24;
      break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
      *value = 1024;
      break;
    default:
      *value = 65536;
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
