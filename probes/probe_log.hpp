#pragma once

#include <vector>

#include "os/time.hpp"
#include "probes/records.hpp"
#include "probes/runtime.hpp"

namespace gpuwait {

struct LogSize {
  u32 jobs = 0;
  u32 ops_per_job = 0;
  u32 blocks_per_job = 0;
  u32 block_slots = 0;  // how many jobs' blocks fit at once
  u32 gaps = 0;
};

// Where one step's records lie among those of its job, and how its blocks watch themselves.
struct ProbeSite {
  u32 op = 0;
  u32 first_block = 0;
  u32 resident_blocks = 1;
  Nanos silence{};
};

// The device memory in which one task's kernels record themselves. The host leaves it alone until the
// measuring is over, because a copy would disturb what is measured.
class ProbeLog {
 public:
  ProbeLog(const LogSize& size, Nanos deadline);

  [[nodiscard]] const LogSize& size() const { return size_; }

  [[nodiscard]] ProbeArgs args(const ProbeSite& site, u32 job, u32 block_slot) const;
  // For a kernel in a graph: replay n is job n, and uses block slot n modulo their number.
  [[nodiscard]] ProbeArgs graph_args(const ProbeSite& site) const;
  // For a launch that only warms a kernel up. It leaves no record.
  [[nodiscard]] ProbeArgs rehearsal_args() const;

  // Makes running and queued kernels return. Any thread may call it, at any time; it never throws.
  void stop() const;

  [[nodiscard]] std::vector<OpRecord> read_ops(u32 jobs) const;
  [[nodiscard]] std::vector<GapRecord> read_gaps() const;
  [[nodiscard]] u32 gaps_dropped() const;
  [[nodiscard]] std::vector<BlockRecord> read_blocks(u32 block_slot) const;

 private:
  LogSize size_;
  Nanos deadline_;
  DeviceMemory<LogHeader> headers_;  // the second is for rehearsals, like the last of the ops
  DeviceMemory<OpRecord> ops_;
  DeviceMemory<GapRecord> gaps_;
  DeviceMemory<BlockRecord> blocks_;
  DeviceMemory<u64> arrivals_;
};

}  // namespace gpuwait
