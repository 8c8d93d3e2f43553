#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// Integers in as many bytes as they need: seven bits to a byte, the lowest first.
namespace gpuwait {

inline void put_varint(std::vector<std::uint8_t>& bytes, std::uint64_t value) {
  for (; value > 0x7f; value >>= 7) bytes.push_back(static_cast<std::uint8_t>(value | 0x80));
  bytes.push_back(static_cast<std::uint8_t>(value));
}

// Absent if it is cut short, or has more than 64 bits.
inline std::optional<std::uint64_t> take_varint(std::span<const std::uint8_t>& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !rest.empty(); shift += 7) {
    const std::uint64_t byte = rest.front();
    rest = rest.subspan(1);
    if (shift == 63 && byte > 1) break;
    value |= (byte & 0x7f) << shift;
    if (byte <= 0x7f) return value;
  }
  return std::nullopt;
}

// 0, -1, 1, -2, ... become 0, 1, 2, 3, ..., so that a small difference of either sign is short.
inline std::uint64_t zigzag(std::int64_t value) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1;
  return value < 0 ? ~doubled : doubled;
}

inline std::int64_t unzigzag(std::uint64_t code) {
  return static_cast<std::int64_t>(code % 2 == 0 ? code >> 1 : ~(code >> 1));
}

}  // namespace gpuwait
