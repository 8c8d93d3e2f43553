#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "probes/runtime.hpp"

namespace gpuwait {

// A set of kernels that any context can run. Under CUDA's default lazy loading, a kernel reaches a context
// at its first launch or with load_kernel().
class KernelLibrary {
 public:
  // gpuwait's own kernels. Every call makes a new copy of them.
  static KernelLibrary probes();
  // A cubin, fatbin or PTX file. Throws InputError if the driver cannot read it.
  static KernelLibrary from_file(const std::filesystem::path& file);

  // Throws InputError, naming those that there are, if there is no such kernel.
  [[nodiscard]] cudaKernel_t kernel(const std::string& name) const;

 private:
  KernelLibrary(cudaLibrary_t library, std::string origin) : library_(library), origin_(std::move(origin)) {}

  OwnedLibrary library_;
  std::string origin_;
};

// Loads the kernel into the current context.
cudaFuncAttributes load_kernel(cudaKernel_t kernel);

// The size of each of the kernel's parameters.
std::vector<std::size_t> parameter_sizes(cudaKernel_t kernel);

}  // namespace gpuwait
