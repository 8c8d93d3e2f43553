// The probe kernels. None uses shared memory of its own, so a scenario decides all that a block takes.

#include "probes/watch.cuh"

namespace gpuwait {
namespace {

__device__ u32 thread_index() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ u32 thread_count() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ u32 block_index() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }
__device__ u32 block_count() { return gridDim.x * gridDim.y * gridDim.z; }

// One thread does the work. The others wait at a barrier, because warps that leave give their place away.
template <class Work>
__device__ void in_first_thread(const ProbeArgs& probe, Work work) {
  if (thread_index() == 0) {
    Watch watch(probe);
    watch.start(block_index(), block_count());
    work(watch);
    watch.finish();
  }
  __syncthreads();
}

// All threads work, in short pieces and in step, so that the first one can speak for the block.
template <class Piece>
__device__ void in_pieces(const ProbeArgs& probe, u32 pieces, Piece piece) {
  const bool watcher = thread_index() == 0;
  Watch watch(probe);
  if (watcher) watch.start(block_index(), block_count());
  for (u32 i = 0; i < pieces && __syncthreads_or(watcher && watch.gave_up()) == 0; ++i) {
    piece(i);
    if (watcher) watch.tick();
  }
  __syncthreads();
  if (watcher) watch.finish();
}

__device__ void empty(const ProbeArgs& probe, const WorkArgs&) {
  in_first_thread(probe, [](Watch&) {});
}

__device__ void spin(const ProbeArgs& probe, const WorkArgs& work) {
  const float later = block_index() < work.first_wave ? work.stagger * static_cast<float>(block_index()) : 0;
  in_first_thread(probe, [&](Watch& watch) { watch.execute_for(work.amount + static_cast<u64>(later)); });
}

// Each block takes the item of its own number, and then whichever is next.
__device__ void fused(const ProbeArgs& probe, const WorkArgs& work) {
  in_first_thread(probe, [&](Watch& watch) {
    for (u32 item = block_index(); item < work.amount && !watch.gave_up();
         item = block_count() + atomicAdd(&watch.record().next_item, 1)) {
      watch.execute_for(work.item_times[item]);
    }
  });
}

__device__ void compute(const ProbeArgs& probe, const WorkArgs& work) {
  constexpr u32 piece_size = 256;
  auto value = static_cast<float>(thread_index());
  in_pieces(probe, static_cast<u32>((work.amount + piece_size - 1) / piece_size), [&](u32 piece) {
    const auto steps = static_cast<u32>(min(work.amount - u64{piece} * piece_size, u64{piece_size}));
#pragma unroll 32
    for (u32 i = 0; i < steps; ++i) value = fmaf(value, 0.999F, 0.5F);
  });
  if (work.never != nullptr) *work.never = value;
}

// Reads and rewrites the buffer once, past the L1 cache.
__device__ void memory(const ProbeArgs& probe, const WorkArgs& work) {
  auto* words = static_cast<uint4*>(work.data);
  const u64 stride = u64{block_count()} * thread_count();
  in_pieces(probe, static_cast<u32>((work.amount + stride - 1) / stride), [&](u32 piece) {
    const u64 index = piece * stride + u64{block_index()} * thread_count() + thread_index();
    if (index >= work.amount) return;
    uint4 word = __ldcs(words + index);
    ++word.x;
    __stcs(words + index, word);
  });
}

// Makes a kernel need about `Registers` registers, in a branch that is never taken.
template <int Registers>
__device__ void hold_registers(volatile float* never) {
  if constexpr (Registers > 32) {
    if (never == nullptr) return;
    constexpr int held = Registers - 6;
    float values[held];
#pragma unroll
    for (int i = 0; i < held; ++i) values[i] = never[i];
#pragma unroll
    for (int i = 0; i < held; ++i) never[i] = values[held - 1 - i];
  }
}

__device__ void serve_item(QueueMailbox* mailbox, u32 lane, u32 number) {
  // The fence keeps the item from being read before the count that announced it.
  __threadfence();
  QueueItem item;
  const auto* from = reinterpret_cast<const uint4*>(&mailbox->items[lane][number % queue_slots]);
  uint4 words[sizeof item / sizeof(uint4)];
#pragma unroll
  for (u32 i = 0; i < sizeof item / sizeof(uint4); ++i) words[i] = __ldcv(from + i);
  memcpy(&item, words, sizeof item);
  Watch watch(item.probe);
  watch.start(item.index, item.count);
  watch.execute_for(item.time);
  watch.finish();
  *static_cast<volatile u32*>(&mailbox->finished[lane][number % queue_slots]) = number + 1;
}

// The counts of both lanes, and whether the queue is closed. Reads of one host address take turns of a
// microsecond each, so only one block at a time reads it, for all.
__device__ uint4 poll(const QueueMailbox* mailbox, QueueHeads* heads) {
  const uint4 known = __ldcv(reinterpret_cast<const uint4*>(heads));
  if (known.w != 0 || atomicCAS(&heads->polling, 0, 1) != 0) return known;
  uint4 state = __ldcv(reinterpret_cast<const uint4*>(mailbox->submitted));
  state.w = 0;
  __stcg(reinterpret_cast<uint4*>(heads), state);
  return state;
}

}  // namespace

#define GPUWAIT_KERNEL(name, body, registers)                                                \
  extern "C" __global__ void __maxnreg__(registers)                                          \
      name(const __grid_constant__ ProbeArgs probe, const __grid_constant__ WorkArgs work) { \
    body(probe, work);                                                                       \
    hold_registers<registers>(work.never);                                                   \
  }
#define GPUWAIT_KERNELS(body)                      \
  GPUWAIT_KERNEL(gpuwait_##body, body, 32)         \
  GPUWAIT_KERNEL(gpuwait_##body##_r64, body, 64)   \
  GPUWAIT_KERNEL(gpuwait_##body##_r128, body, 128) \
  GPUWAIT_KERNEL(gpuwait_##body##_r255, body, 255)

GPUWAIT_KERNELS(empty)
GPUWAIT_KERNELS(spin)
GPUWAIT_KERNELS(fused)
GPUWAIT_KERNELS(compute)
GPUWAIT_KERNELS(memory)

// Stays resident and serves items, urgent ones first. Idle blocks hold a ticket for the next ordinary item,
// so that a burst is shared out without a contest.
extern "C" __global__ void __maxnreg__(64)
    gpuwait_queue(QueueMailbox* mailbox, QueueHeads* heads, u64 lifetime) {
  if (thread_index() == 0) {
    const u64 deadline = read_timer() + lifetime;
    u32 ticket = atomicAdd(&heads->ordinary, 1);
    while (read_timer() < deadline) {
      const u32 urgent = read_fresh(heads->urgent);
      const uint4 state = poll(mailbox, heads);
      if (state.z != 0) break;
      if (urgent < state.x) {
        if (atomicCAS(&heads->urgent, urgent, urgent + 1) == urgent) serve_item(mailbox, 0, urgent);
      } else if (ticket < state.y) {
        serve_item(mailbox, 1, ticket);
        ticket = atomicAdd(&heads->ordinary, 1);
      }
    }
  }
  __syncthreads();
}

// Measures the timer's tick, then answers each ping with the time.
extern "C" __global__ void gpuwait_clock(volatile ClockMailbox* mailbox, u64 exchanges, u64 lifetime) {
  u64 last = read_timer();
  const u64 deadline = last + lifetime;
  u64 tick = lifetime;
  for (int changes = 0, tries = 0; changes < 64 && tries < 1 << 22; ++tries) {
    const u64 now = read_timer();
    if (now == last) continue;
    tick = min(tick, now - last);
    last = now;
    ++changes;
  }
  mailbox->tick = tick;
  for (u64 exchange = 1; exchange <= exchanges; ++exchange) {
    while (mailbox->ping < exchange) {
      if (read_timer() > deadline) return;
    }
    mailbox->pong = read_timer();
  }
}

}  // namespace gpuwait
