#include "probes/device_query.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>

#include "os/cuda_driver.hpp"
#include "probes/runtime.hpp"

namespace gpuwait {
namespace {

// CUDA's runtime works with every driver of its own major version, and with later ones.
constexpr bool needs_13 = CUDART_VERSION >= cuda_version::v13;
constexpr int oldest_driver = needs_13 ? cuda_version::v13 : cuda_version::oldest_for_scenarios;
constexpr const char* driver_remedy =
    needs_13 ? "install version 580 or later" : "install version 570 or later";

std::string driver_too_old(int driver) {
  return fmt::format("the driver supports CUDA {} and this gpuwait needs {} to run a scenario; {}{}",
                     cuda_version_text(driver), cuda_version_text(oldest_driver), driver_remedy,
                     needs_13 ? ", or use a gpuwait that was built with CUDA 12, as the wheel is" : "");
}

std::string why_no_gpu(cudaError_t status) {
  const int driver = driver_cuda_version();
  if (driver == 0) return fmt::format("the NVIDIA driver (libcuda.so.1) is not installed; {}", driver_remedy);
  if (status == cudaErrorInsufficientDriver) return driver_too_old(driver);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (status == cudaErrorNoDevice && visible != nullptr) {
    return fmt::format("CUDA sees no device, and CUDA_VISIBLE_DEVICES is \"{}\"", visible);
  }
  return fmt::format("{} ({}); see whether nvidia-smi works", cudaGetErrorString(status),
                     cudaGetErrorName(status));
}

}  // namespace

Device query_device(int ordinal) {
  if (const int driver = driver_cuda_version(); driver != 0 && driver < oldest_driver)
    throw RunError("no usable GPU: " + driver_too_old(driver));
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    const std::string message = "no usable GPU: " + why_no_gpu(status);
    const bool no_driver = status == cudaErrorStubLibrary ||
                           (status == cudaErrorInsufficientDriver && driver_cuda_version() == 0);
    if (no_driver || status == cudaErrorNoDevice) throw NoGpu(message);
    throw RunError(message);
  }
  if (ordinal < 0 || ordinal >= count) {
    throw InputError(fmt::format("--device {}: CUDA sees {} GPU(s) here, numbered from 0", ordinal, count));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "reading the GPU's properties");
  const DeviceLimits limits{
      .compute_major = properties.major,
      .compute_minor = properties.minor,
      .sms = properties.multiProcessorCount,
      .threads_per_sm = properties.maxThreadsPerMultiProcessor,
      .threads_per_block = properties.maxThreadsPerBlock,
      .blocks_per_sm = properties.maxBlocksPerMultiProcessor,
      .registers_per_sm = properties.regsPerMultiprocessor,
      .registers_per_block = properties.regsPerBlock,
      .shared_per_sm = static_cast<int>(properties.sharedMemPerMultiprocessor),
      .shared_per_block = static_cast<int>(properties.sharedMemPerBlock),
      .shared_per_block_opt_in = static_cast<int>(properties.sharedMemPerBlockOptin),
      .shared_reserved_per_block = static_cast<int>(properties.reservedSharedMemPerBlock),
      .memory = static_cast<std::int64_t>(properties.totalGlobalMem),
  };
  if (limits.compute_major * 10 + limits.compute_minor < 75) {
    throw RunError(fmt::format("no usable GPU: {} is older than Turing, the first that scenarios run on",
                               properties.name));
  }
  return {.ordinal = ordinal,
          .name = properties.name,
          .uuid = uuid_text(properties.uuid.bytes),
          .limits = limits};
}

bool is_exclusive(const Device& device) {
  int mode = cudaComputeModeDefault;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device.ordinal), "reading the compute mode");
  return mode == cudaComputeModeExclusiveProcess;
}

std::map<std::string, std::string> cuda_versions() {
  std::map<std::string, std::string> versions{{"cuda_runtime", cuda_version_text(CUDART_VERSION)}};
  if (const int driver = driver_cuda_version(); driver != 0)
    versions["cuda_driver"] = cuda_version_text(driver);
  if (std::string driver; std::ifstream("/sys/module/nvidia/version") >> driver) versions["driver"] = driver;
  return versions;
}

}  // namespace gpuwait
