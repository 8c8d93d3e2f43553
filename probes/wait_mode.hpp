#pragma once

#include <cstdint>

namespace gpuwait {

// What a thread does while it waits for the GPU.
enum class WaitMode : std::uint8_t { spin, yield, blocking };

}  // namespace gpuwait
