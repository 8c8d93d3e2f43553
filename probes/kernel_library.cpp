#include "probes/kernel_library.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

asm(".pushsection .rodata\n"
    ".balign 64\n"
    "gpuwait_kernel_image: .incbin \"" GPUWAIT_KERNEL_IMAGE
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char gpuwait_kernel_image[];  // NOLINT(*-avoid-c-arrays)

namespace gpuwait {
namespace {

// A file may turn out to be unusable at any call, since loading is lazy.
void check_image(cudaError_t status, const std::string& origin) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    throw Unsupported(fmt::format("{} has no code that this GPU and driver can run: {}", origin,
                                  cudaGetErrorString(status)));
  }
  if (status == cudaErrorInvalidPtx || status == cudaErrorInvalidKernelImage ||
      status == cudaErrorFileNotFound || status == cudaErrorInvalidValue) {
    throw InputError(
        fmt::format("{} is not a valid cubin or PTX file ({}); make one with nvcc -cubin or -ptx", origin,
                    cudaGetErrorString(status)));
  }
  throw_cuda_error(status, "loading " + origin);
}

std::vector<std::string> kernel_names(cudaLibrary_t library) {
  unsigned count = 0;
  check(cudaLibraryGetKernelCount(&count, library), "listing kernels");
  std::vector<cudaKernel_t> kernels(count);
  if (count > 0) check(cudaLibraryEnumerateKernels(kernels.data(), count, library), "listing kernels");
  std::vector<std::string> names;
  for (cudaKernel_t kernel : kernels) {
    const char* name = nullptr;
    check(cudaFuncGetName(&name, kernel), "listing kernels");
    names.emplace_back(name);
  }
  return names;
}

}  // namespace

KernelLibrary KernelLibrary::probes() {
  const std::string origin = "this build of gpuwait";
  cudaLibrary_t library = nullptr;
  check_image(cudaLibraryLoadData(&library, gpuwait_kernel_image, nullptr, nullptr, 0, nullptr, nullptr, 0),
              origin);
  return {library, origin};
}

KernelLibrary KernelLibrary::from_file(const std::filesystem::path& file) {
  cudaLibrary_t library = nullptr;
  check_image(cudaLibraryLoadFromFile(&library, file.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0),
              file);
  return {library, file};
}

cudaKernel_t KernelLibrary::kernel(const std::string& name) const {
  cudaKernel_t kernel = nullptr;
  const cudaError_t status = cudaLibraryGetKernel(&kernel, library_.get(), name.c_str());
  if (status == cudaErrorSymbolNotFound) {
    cudaGetLastError();
    throw InputError(fmt::format("{} has no kernel \"{}\"; it has: {}", origin_, name,
                                 fmt::join(kernel_names(library_.get()), ", ")));
  }
  check_image(status, origin_);
  return kernel;
}

cudaFuncAttributes load_kernel(cudaKernel_t kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  return attributes;
}

std::vector<std::size_t> parameter_sizes(cudaKernel_t kernel) {
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  // An error is the only sign of the list's end.
  while (cudaFuncGetParamInfo(kernel, sizes.size(), &offset, &size) == cudaSuccess) sizes.push_back(size);
  cudaGetLastError();
  return sizes;
}

}  // namespace gpuwait
