#pragma once

#include <dlfcn.h>

namespace gpuwait {

// Versions of CUDA, as a driver counts them.
namespace cuda_version {
inline constexpr int oldest_to_record = 12000;
inline constexpr int oldest_for_scenarios = 12050;
inline constexpr int oldest_supported = 12080;
inline constexpr int v13 = 13000;
}  // namespace cuda_version

inline constexpr const char* built_without_cuda =
    "this gpuwait was built without CUDA (GPUWAIT_CUDA=OFF), so it only reads traces";

// The latest CUDA that the NVIDIA driver supports, or 0 without a driver. It does not start CUDA.
inline int driver_cuda_version() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return 0;
  auto* get = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion"));
  int version = 0;
  if (get == nullptr || get(&version) != 0) version = 0;
  dlclose(driver);
  return version;
}

}  // namespace gpuwait
