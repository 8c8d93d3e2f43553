#pragma once

#include <cstdint>
#include <vector>

#include "analysis/device/occupancy.hpp"

namespace gpuwait {

// A kernel as the block scheduler sees it.
struct Grid {
  std::uint32_t id = 0;
  BlockCost block;
  SharedSplit split;
  bool cooperative = false;
  int priority = 0;
  std::int64_t blocks = 1;
  Nanos block_time{};
  Nanos first_wave_extra{};  // what dividing the kernel's time among its waves left over
};

// Some SMs and the kernels that share them. Kernels place blocks in the order of their priority and then of
// their arrival, only the first in that order places any, and no block is evicted. The cost of a kernel does
// not grow with its blocks: SMs in the same state are kept as one group, and waves that only repeat are
// skipped.
class SmPool {
 public:
  // `limits.sms` is the size of the pool. `spread` is as in Constants.
  SmPool(const DeviceLimits& limits, std::size_t kernel_limit, double spread);

  // `now` never goes back, and never passes next_event() without a call of advance().
  void add(const Grid& grid, Time now);
  // Appends the ids of the kernels that have ended.
  void advance(Time now, std::vector<std::uint32_t>& ended);

  [[nodiscard]] Time next_event() const { return next_event_; }
  [[nodiscard]] std::size_t kernels() const { return kernels_.size() - free_slots_.size(); }
  [[nodiscard]] std::size_t running() const { return running_; }

 private:
  using Slot = std::uint32_t;
  struct Kernel {
    Grid grid;
    std::int64_t left = 0;      // blocks to place
    std::int64_t resident = 0;  // blocks on the SMs
    bool has_started = false;
    bool is_spread = false;
    Nanos last_block_extra{};
  };
  struct Resident {
    Slot kernel = 0;
    std::int64_t per_sm = 0;
    Time end;
  };
  struct Group {
    std::int64_t sms = 0;
    SmLoad load;
    int split = 0;
    std::vector<Resident> residents;
    std::int64_t room = 0;  // for the kernel that is being placed
  };

  void skip_waves(Time now);
  void spread_out(Slot slot, Time now);
  void dispatch(Time now);
  void place(Slot slot, Time now);
  void fill(Group& group, Slot slot, std::int64_t per_sm, Time end);
  // Leaves `sms` in the group, and moves the rest to a new one after it.
  void cut(std::size_t group, std::int64_t sms);
  void merge_empty_groups();
  void find_next_event();

  DeviceLimits limits_;
  std::size_t kernel_limit_;
  double spread_;
  std::vector<Group> groups_;
  std::vector<Kernel> kernels_;
  std::vector<Slot> free_slots_;
  std::vector<Slot> queue_;  // those with blocks to place, the next one last
  std::size_t running_ = 0;
  Time next_event_ = Time::max();
};

}  // namespace gpuwait
