#pragma once

#include <map>
#include <string>

#include "text/error.hpp"
#include "trace/device.hpp"

namespace gpuwait {

// The machine has no NVIDIA driver, or the driver sees no GPU. One that is broken or too old is a plain
// RunError.
class NoGpu : public RunError {
 public:
  using RunError::RunError;
};

// Creates no context, so it disturbs nobody. Throws a RunError that says why, if there is no usable GPU,
// and an InputError if there are GPUs but none has this number.
Device query_device(int ordinal);

// Whether its compute mode admits only one process.
bool is_exclusive(const Device& device);

// Those of "driver", "cuda_driver" and "cuda_runtime" that this machine has.
std::map<std::string, std::string> cuda_versions();

}  // namespace gpuwait
