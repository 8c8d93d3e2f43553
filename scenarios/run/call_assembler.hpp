#pragma once

#include <span>

#include "scenarios/run/op_assembler.hpp"

namespace gpuwait {

// Adds the syncs, allocations, event calls and CUPTI's overheads of one process's pass, which explain its
// waits.
void add_calls(Trace& trace, std::span<const ThreadPass> threads);

}  // namespace gpuwait
