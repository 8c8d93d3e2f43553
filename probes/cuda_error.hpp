#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "text/error.hpp"

namespace gpuwait {

// This GPU or driver lacks something that a point needs. The point is skipped, and the run goes on.
class Unsupported : public RunError {
 public:
  using RunError::RunError;
};

[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view doing);

// `doing` completes "while ...".
inline void check(cudaError_t status, std::string_view doing) {
  if (status != cudaSuccess) throw_cuda_error(status, doing);
}

}  // namespace gpuwait
