#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace gpuwait {

using Dimensions = std::array<std::uint32_t, 3>;

inline std::int64_t volume(const Dimensions& dimensions) {
  return std::int64_t{dimensions[0]} * dimensions[1] * dimensions[2];
}

struct LaunchShape {
  Dimensions grid{1, 1, 1};
  Dimensions block{1, 1, 1};
  int dynamic_shared = 0;
  std::optional<int> carveout_percent;
  bool cooperative = false;
  std::optional<Dimensions> cluster;
};

// Those of each thread of the work queue's kernel.
inline constexpr int work_queue_registers = 64;

}  // namespace gpuwait
