#pragma once

#include <cuda.h>
#include <dlfcn.h>

namespace gpuwait {

// Calls the driver that the recorded program has loaded, and says whether that succeeded. Callers make no
// call that starts CUDA or creates a context.
template <class Function, class... Arguments>
bool ask_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* function = driver == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(driver, name));
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

}  // namespace gpuwait
