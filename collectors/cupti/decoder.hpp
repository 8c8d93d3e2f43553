#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "collectors/cupti/later_records.hpp"
#include "collectors/cupti/stall_finder.hpp"
#include "collectors/spool/activity.hpp"

namespace gpuwait {

// A set of CUDA's calls, by CUPTI's ids.
struct CallIds {
  std::bitset<later_cupti::most_call_ids> runtime;
  std::bitset<later_cupti::most_call_ids> driver;
};

// Turns CUPTI's buffers into an Activity. Needs CUPTI's library, but no driver.
class CuptiDecoder {
 public:
  // Of the CUPTI that wrote the buffers, as cuptiGetVersion gives it.
  explicit CuptiDecoder(std::uint32_t version = CUPTI_API_VERSION) : version_(version) {}

  // For a CUPTI that cannot be told which calls to trace.
  void keep_only(const CallIds& calls) { kept_calls_ = calls; }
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
  void add_kernel(const CUpti_ActivityKernel9& kernel);
  void add_memory_counter(const CUpti_ActivityUnifiedMemoryCounter3& counter);
  bool continue_poll(const CallActivity& query);
  void add_call(const CUpti_ActivityAPI& call);
  void add_marker(const CUpti_ActivityMarker2& marker);
  void add_overhead(const CUpti_ActivityOverhead3& overhead);
  std::uint32_t intern(std::string_view name);

  std::uint32_t version_;
  std::optional<CallIds> kept_calls_;
  Activity activity_;
  std::size_t calls_of_earlier_buffers_ = 0;
  std::vector<bool> is_query_;  // for each of the activity's names
  std::map<std::string, std::uint32_t, std::less<>> name_ids_;
  std::map<std::uint32_t, Marker> half_ranges_;
  StallFinder stalls_;
};

}  // namespace gpuwait
