#pragma once

#include <cupti_activity.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include <cupti_version.h>
#include "collectors/cupti/activity.hpp"
#include "collectors/cupti/stall_finder.hpp"

namespace gpuwait {

// Turns CUPTI's buffers into an Activity. Needs CUPTI's library, but no driver.
class CuptiDecoder {
 public:
  // Of the CUPTI that wrote the buffers, as cuptiGetVersion gives it.
  explicit CuptiDecoder(std::uint32_t version = CUPTI_API_VERSION) : version_(version) {}

  void decode(std::span<std::uint8_t> buffer);
  // Everything since the last call. Nothing is kept but the ranges that are still open.
  Activity take();

 private:
  struct Marker {
    std::string name;
    std::uint32_t thread = 0;
    Nanos time{};
    bool opens = false;
  };

  void add(const CUpti_Activity* record);
  template <class Record>
  void add_op(const Record& record, GpuActivity op);
  template <class Record>
  void add_copy(const Record& record);
  template <class Record>
  void add_host_run(const Record& record);
  void add_later(const CUpti_Activity* record);
  void add_kernel(const CUpti_ActivityKernel10& kernel);
  void add_memory_counter(const CUpti_ActivityUnifiedMemoryCounter3& counter);
  bool continue_poll(const CallActivity& query);
  void add_call(const CUpti_ActivityAPI& call);
  void add_marker(const CUpti_ActivityMarker2& marker);
  void add_overhead(const CUpti_ActivityOverhead3& overhead);
  std::uint32_t intern(std::string_view name);

  std::uint32_t version_;
  Activity activity_;
  std::size_t calls_of_earlier_buffers_ = 0;
  std::vector<bool> is_query_;  // for each of the activity's names
  std::map<std::string, std::uint32_t, std::less<>> name_ids_;
  std::map<std::uint32_t, Marker> half_ranges_;
  StallFinder stalls_;
};

}  // namespace gpuwait
