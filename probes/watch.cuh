#pragma once

#include "probes/records.hpp"

namespace gpuwait {

__device__ inline u64 read_timer() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
  return now;
}

__device__ inline u32 read_sm() {
  u32 sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

template <class T>
__device__ inline T read_fresh(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

// Watches one block from one of its threads.
//
// Blocks keep their op's `last_seen` fresh. One that finds it stale, when it starts or after a silence of
// its own, is the first to run again and logs the gap. So each gap is logged once, however many blocks it
// stopped, and a warp that merely lost out to its neighbours logs nothing.
class Watch {
 public:
  __device__ explicit Watch(const ProbeArgs& args) : args_(args), op_(args.op) {}

  __device__ void start(u32 block, u32 blocks) {
    start_ = last_ = read_timer();
    sm_ = read_sm();
    slot_ = block;
    if (args_.arrivals != nullptr) {
      const auto replay = static_cast<u32>(atomicAdd(args_.arrivals, 1) / blocks);
      op_ += replay * args_.ops_per_job;
      if (args_.blocks != nullptr) slot_ += replay % args_.block_slots * args_.blocks_per_job;
    }
    const u64 first = ~atomicMax(&record().start_complement, ~start_);
    const u64 seen = atomicMax(&record().last_seen, start_);
    const u32 stop = read_fresh(args_.header->stop);
    if (block + 1 == blocks) record().last_placed = start_;
    // No block may have been resident when the GPU was taken away. Others may be a beat behind.
    if (seen != 0 && start_ > seen + args_.silence + args_.beat) log_gap(seen, start_);
    give_up_at_ = min(first, start_) + args_.deadline;
    if (stop != 0 || start_ > give_up_at_) give_up();
    // Blocks that start together must not beat together.
    until_beat_ = static_cast<int>(__umulhi(block * 0x9E3779B9U, args_.beat));
  }

  [[nodiscard]] __device__ OpRecord& record() const { return args_.ops[op_]; }
  [[nodiscard]] __device__ bool gave_up() const { return give_up_at_ == 0; }

  // Reads the timer and returns how long the block has executed since the last reading.
  __device__ u32 tick() {
    const u64 before = last_;
    last_ = read_timer();
    if (last_ - before > args_.silence) {
      const u64 from = max(before, atomicMax(&record().last_seen, last_));
      if (last_ > from + args_.silence) log_gap(from, last_);
      check_deadline();
      // After a switch the caches are cold, and those accesses can take as long as a silence.
      const u64 spent = read_timer() - last_;
      if (spent > slowest_return) return 0;
      last_ += spent;
      return static_cast<u32>(spent);
    }
    const auto step = static_cast<u32>(last_ - before);
    until_beat_ -= static_cast<int>(step);
    if (until_beat_ < 0) {
      until_beat_ = static_cast<int>(args_.beat);
      atomicMax(&record().last_seen, last_);
    }
    // Every 262 µs. The check reads memory, which would blur the end of a short block.
    if ((last_ - start_) >> 18 != (before - start_) >> 18) check_deadline();
    return step;
  }

  __device__ void execute_for(u64 time) {
    for (u64 executed = 0; executed < time && !gave_up();) executed += tick();
  }

  __device__ void finish() {
    tick();
    atomicMax(&record().last_seen, last_);
    if (args_.blocks != nullptr) args_.blocks[slot_] = {start_, (last_ - start_) << block_sm_bits | sm_};
  }

 private:
  static constexpr u64 slowest_return = 60'000;

  __device__ void check_deadline() {
    if (last_ > give_up_at_ || read_fresh(args_.header->stop) != 0) give_up();
  }

  __device__ void give_up() {
    give_up_at_ = 0;
    atomicOr(&record().flags, op_gave_up);
  }

  __device__ void log_gap(u64 from, u64 to) {
    const u32 index = atomicAdd(&args_.header->gaps, 1);
    if (index < args_.gap_capacity) {
      args_.gaps[index] = {from, to, op_};
    } else {
      atomicOr(&record().flags, op_lost_gaps);
    }
  }

  const ProbeArgs& args_;
  u32 op_;
  u32 slot_ = 0;
  u32 sm_ = 0;
  int until_beat_ = 0;
  u64 start_ = 0;
  u64 last_ = 0;
  u64 give_up_at_ = 0;
};

}  // namespace gpuwait
