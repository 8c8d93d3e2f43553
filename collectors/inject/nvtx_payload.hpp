#pragma once

#include <cstddef>
#include <cstdint>

// NVTX's extended payloads, for which the toolkits of CUDA 12 have no header.
namespace gpuwait::nvtx_payload {

inline constexpr auto extended_type = static_cast<std::int32_t>(0xDFBD0009);
inline constexpr std::uint64_t first_static_schema = std::uint64_t{1} << 24U;

struct Data {
  std::uint64_t schema;
  std::size_t size;
  const void* payload;
};

}  // namespace gpuwait::nvtx_payload
