#include "collectors/host/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/scratch_folder.hpp"

namespace gpuwait::host {
namespace {

class CpuQuotas : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    std::ofstream(folder.path() / name) << text;
  }
  [[nodiscard]] CpuQuota quota() const { return CpuQuota(folder.path() / "cgroup", folder.path()); }

  ScratchFolder folder;
};

TEST_F(CpuQuotas, SeeAGroupAboveTheProcessBeingThrottled) {
  write("cgroup", "0::/pod/app\n");
  write("pod/app/cpu.max", "max 100000\n");
  write("pod/cpu.max", "50000 100000\n");
  write("pod/cpu.stat", "usage_usec 9\nthrottled_usec 70\n");
  CpuQuota seen = quota();
  write("pod/cpu.stat", "usage_usec 900\nthrottled_usec 70\n");
  EXPECT_FALSE(seen.has_throttled());
  write("pod/cpu.stat", "usage_usec 900\nthrottled_usec 80\n");
  EXPECT_TRUE(seen.has_throttled());
  EXPECT_FALSE(seen.has_throttled());
}

TEST_F(CpuQuotas, ReadVersionOneInAContainer) {
  write("cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/cpu.stat", "throttled_time 0\n");
  CpuQuota seen = quota();
  write("cpu,cpuacct/cpu.stat", "throttled_time 5\n");
  EXPECT_TRUE(seen.has_throttled());
}

}  // namespace
}  // namespace gpuwait::host
