#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trace/op.hpp"

namespace gpuwait::file {

// Three varints to a block: its start and end, each less that of the block before, and its SM. The first
// block counts from `op_ran`.
std::vector<std::uint8_t> pack_blocks(std::span<const Block> blocks, Interval op_ran);

// Throws Defect.
std::vector<Block> unpack_blocks(std::span<const std::uint8_t> blob, Interval op_ran);

}  // namespace gpuwait::file
