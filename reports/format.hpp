#pragma once

#include <cstdint>

namespace gpuwait {

// The values of --format.
enum class Format : std::uint8_t { table, json, csv };

}  // namespace gpuwait
