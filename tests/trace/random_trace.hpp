#pragma once

#include <cstdint>

#include "trace/trace.hpp"

namespace gpuwait {

// A trace that keeps the invariants, with every field drawn at random and extreme values common.
Trace random_trace(std::uint64_t seed);

}  // namespace gpuwait
