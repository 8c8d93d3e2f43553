#pragma once

// What the kernels and the host exchange. Times are readings of %globaltimer, in nanoseconds.

namespace gpuwait {

// The integer types of CUDA's atomic functions.
using u32 = unsigned int;
using u64 = unsigned long long;

enum OpFlag : u32 { op_gave_up = 1, op_lost_gaps = 2 };

// One launch. All zero until it runs.
struct OpRecord {
  u64 start_complement;  // ~start, so that atomicMax on zeroed memory finds the earliest
  u64 last_seen;         // the latest sign of life from any block; in the end, the op's end
  u64 last_placed;
  u32 flags;
  u32 next_item;  // the fused kernel's work counter
};

struct GapRecord {
  u64 from;
  u64 to;
  u64 op;
};

inline constexpr u32 block_sm_bits = 16;
struct BlockRecord {
  u64 start;
  u64 length_and_sm;  // the SM is in the low bits
};

struct LogHeader {
  u32 stop;  // set by the host: every kernel returns as soon as it can
  u32 gaps;  // how many were found, kept or not
};

// Where a launch records itself.
struct ProbeArgs {
  LogHeader* header;
  OpRecord* ops;
  GapRecord* gaps;
  BlockRecord* blocks;  // null if they are not kept
  u32 op;
  u32 gap_capacity;
  u32 silence;   // a longer time between two readings of the timer was time off the GPU
  u32 beat;      // how often a block shows that it lives
  u64 deadline;  // counted from the launch's first block

  // A graph's arguments are fixed, so its kernels count their own replays and move on by these strides.
  u64* arrivals;  // null outside a graph
  u32 ops_per_job;
  u32 blocks_per_job;
  u32 block_slots;
};

// What a launch does.
struct WorkArgs {
  u64 amount;             // spin: nanoseconds; compute: iterations; memory: 16-byte words; fused: items
  const u64* item_times;  // fused
  void* data;             // memory
  float* never;           // always null, which the compiler cannot know
  u32 first_wave;  // spin: so many blocks take longer, each by `stagger` nanoseconds more than the one before
  float stagger;
};

// In mapped host memory. The host raises `ping`, and the GPU answers with its timer.
struct ClockMailbox {
  alignas(64) u64 ping;
  alignas(64) u64 pong;
  u64 tick;
};

inline constexpr u32 queue_slots = 1U << 15U;

struct alignas(16) QueueItem {
  ProbeArgs probe;
  u64 time;
  u32 index;  // among the items of its op
  u32 count;
};

// In mapped host memory. Lane 0 is for urgent items.
struct QueueMailbox {
  alignas(64) u32 submitted[2];  // NOLINT(*-avoid-c-arrays): device code has no std::array
  u32 closed;
  u32 unused;
  alignas(64) QueueItem items[2][queue_slots];  // NOLINT(*-avoid-c-arrays)
  u32 finished[2][queue_slots];                 // NOLINT(*-avoid-c-arrays): the item's number plus one
};

// In device memory.
struct QueueHeads {
  u32 submitted[2];  // NOLINT(*-avoid-c-arrays): these three are copies of the mailbox's
  u32 closed;
  u32 polling;  // held by the one block that reads the mailbox
  u32 urgent;
  u32 ordinary;
};

}  // namespace gpuwait
