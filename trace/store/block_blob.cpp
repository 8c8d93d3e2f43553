#include "trace/store/block_blob.hpp"

#include <utility>

#include "trace/store/tables.hpp"
#include "trace/store/varint.hpp"

namespace gpuwait::file {
namespace {

std::uint64_t take(std::span<const std::uint8_t>& rest) {
  const std::optional<std::uint64_t> value = take_varint(rest);
  if (!value) throw Defect("a list of blocks is cut short, or holds a number of more than 64 bits");
  return *value;
}

}  // namespace

std::vector<std::uint8_t> pack_blocks(std::span<const Block> blocks, Interval op_ran) {
  std::vector<std::uint8_t> blob;
  Interval before = op_ran;
  for (const Block& block : blocks) {
    put_varint(blob, zigzag((block.ran.start - before.start).count()));
    put_varint(blob, zigzag((block.ran.end - before.end).count()));
    put_varint(blob, block.sm);
    before = block.ran;
  }
  return blob;
}

std::vector<Block> unpack_blocks(std::span<const std::uint8_t> blob, Interval op_ran) {
  std::vector<Block> blocks;
  for (Interval ran = op_ran; !blob.empty();) {
    ran.start = after(ran.start, Nanos(unzigzag(take(blob))));
    ran.end = after(ran.end, Nanos(unzigzag(take(blob))));
    const std::uint64_t sm = take(blob);
    if (!std::in_range<std::uint32_t>(sm)) throw Defect("a block's SM is out of range");
    blocks.push_back({ran, static_cast<std::uint32_t>(sm)});
  }
  return blocks;
}

}  // namespace gpuwait::file
