#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collectors/activity.hpp"

namespace gpuwait {

// Turns CUPTI's buffers into an Activity. Needs CUPTI's library, but no driver.
class CuptiDecoder {
 public:
  void decode(std::span<std::uint8_t> buffer);
  // Everything since the last call.
  Activity take();

 private:
  template <class Record>
  void add_op(const Record& record, GpuActivity op);
  void add_marker(std::uint32_t id, const RangeActivity& half, bool opens);
  std::uint32_t intern(std::string_view name);

  Activity activity_;
  std::map<std::string, std::uint32_t, std::less<>> name_ids_;
  std::unordered_map<std::uint32_t, RangeActivity> half_ranges_;
};

}  // namespace gpuwait
