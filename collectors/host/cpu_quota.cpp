#include "collectors/host/cpu_quota.hpp"

#include <fstream>
#include <string>
#include <utility>

namespace gpuwait::host {

CpuQuota::CpuQuota(const std::filesystem::path& membership, const std::filesystem::path& mount) {
  std::ifstream lines(membership);
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // In a container the top of the mount is often the process's own group, whatever its name.
    for (std::filesystem::path below = std::filesystem::path(group).relative_path();;
         below = below.parent_path()) {
      const std::filesystem::path folder = mount / controllers / below;
      // Without a quota the first holds "max", and the second -1.
      for (const char* name : {"cpu.max", "cpu.cfs_quota_us"}) {
        if (std::int64_t quota = 0; std::ifstream(folder / name) >> quota && quota > 0)
          statistics_.push_back(folder / "cpu.stat");
      }
      if (below.empty()) break;
    }
  }
  has_throttled();
}

bool CpuQuota::has_throttled() {
  Nanos total{};
  for (const std::filesystem::path& path : statistics_) {
    std::ifstream file(path);
    std::string key;
    for (std::int64_t value = 0; file >> key >> value;) {
      if (key == "throttled_usec") total += std::chrono::microseconds(value);
      if (key == "throttled_time") total += Nanos(value);
    }
  }
  return total > std::exchange(throttled_, total);
}

}  // namespace gpuwait::host
