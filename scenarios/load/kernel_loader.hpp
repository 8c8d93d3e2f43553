#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "scenarios/load/field.hpp"
#include "scenarios/step.hpp"

namespace gpuwait {

// What a kernel step takes from around it.
struct KernelSurroundings {
  std::filesystem::path folder;  // of the scenario file
  std::uint64_t seed = 0;
  // The innermost repeat, over which a range of block times is spread.
  int repetition = 0;
  int repetitions = 1;
};

// `other_keys` are those that the caller reads.
KernelStep load_kernel_step(const FieldTable& step, std::vector<std::string> other_keys,
                            const KernelSurroundings& around);

}  // namespace gpuwait
