#pragma once

#include <filesystem>
#include <vector>

#include "os/time.hpp"

namespace gpuwait::host {

// The CPU quotas of a process's cgroup and of those above it, in either version of cgroups.
class CpuQuota {
 public:
  // `membership` is the process's file `cgroup` in /proc.
  explicit CpuQuota(const std::filesystem::path& membership,
                    const std::filesystem::path& mount = "/sys/fs/cgroup");

  // Whether one of them has stopped the process since the last call.
  bool has_throttled();

 private:
  std::vector<std::filesystem::path> statistics_;
  Nanos throttled_{};
};

}  // namespace gpuwait::host
