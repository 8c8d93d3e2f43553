#include "trace/file/block_blob.hpp"

#include <utility>

#include "trace/file/delta.hpp"

namespace gpuwait::file {
namespace {

constexpr unsigned low_bits = 0x7f;
constexpr unsigned more_follows = 0x80;

void put_varint(std::vector<std::uint8_t>& blob, std::uint64_t value) {
  for (; value > low_bits; value >>= 7) blob.push_back(static_cast<std::uint8_t>(value | more_follows));
  blob.push_back(static_cast<std::uint8_t>(value));
}

std::uint64_t take_varint(std::span<const std::uint8_t>& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    if (rest.empty()) throw Defect("a list of blocks is cut short");
    const std::uint64_t byte = rest.front();
    rest = rest.subspan(1);
    if (shift == 63 && byte > 1) throw Defect("a list of blocks holds a number of more than 64 bits");
    value |= (byte & low_bits) << shift;
    if ((byte & more_follows) == 0) return value;
  }
}

// 0, -1, 1, -2, ... become 0, 1, 2, 3, ..., so that a small difference of either sign is short.
std::uint64_t zigzag(Nanos delta) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(delta.count()) << 1;
  return delta.count() < 0 ? ~doubled : doubled;
}

Nanos unzigzag(std::uint64_t code) {
  return Nanos{static_cast<std::int64_t>(code % 2 == 0 ? code >> 1 : ~(code >> 1))};
}

}  // namespace

std::vector<std::uint8_t> pack_blocks(std::span<const Block> blocks, Interval op_ran) {
  std::vector<std::uint8_t> blob;
  Interval before = op_ran;
  for (const Block& block : blocks) {
    put_varint(blob, zigzag(block.ran.start - before.start));
    put_varint(blob, zigzag(block.ran.end - before.end));
    put_varint(blob, block.sm);
    before = block.ran;
  }
  return blob;
}

std::vector<Block> unpack_blocks(std::span<const std::uint8_t> blob, Interval op_ran) {
  std::vector<Block> blocks;
  for (Interval ran = op_ran; !blob.empty();) {
    ran.start = after(ran.start, unzigzag(take_varint(blob)));
    ran.end = after(ran.end, unzigzag(take_varint(blob)));
    const std::uint64_t sm = take_varint(blob);
    if (!std::in_range<std::uint32_t>(sm)) throw Defect("a block's SM is out of range");
    blocks.push_back({ran, static_cast<std::uint32_t>(sm)});
  }
  return blocks;
}

}  // namespace gpuwait::file
