#pragma once

#include <map>
#include <string>
#include <vector>

#include "collectors/spool/activity.hpp"

namespace gpuwait {

// Reads the SM clock of each GPU on which the process has a context, and keeps its changes. It asks NVML,
// because CUPTI refuses its ENVIRONMENT records on some systems where NVML answers. Without NVML it keeps
// nothing.
class ClockWatcher {
 public:
  // Learns of GPUs and contexts from the activity, and adds the changes since the last call to it.
  void exchange(Activity& activity);
  void read(Time now);

 private:
  struct Gpu {
    std::string uuid;
    bool in_use = false;
    void* handle = nullptr;  // NVML's
    ClockActivity last;
  };

  std::map<std::uint32_t, Gpu> gpus_;  // by CUPTI's id
  std::vector<ClockActivity> changes_;
};

}  // namespace gpuwait
