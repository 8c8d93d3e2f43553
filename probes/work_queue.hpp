#pragma once

#include <mutex>
#include <span>

#include "os/time.hpp"
#include "probes/kernel_library.hpp"
#include "probes/launch.hpp"
#include "probes/records.hpp"
#include "probes/runtime.hpp"

namespace gpuwait {

// A kernel that stays on the GPU and runs items that host threads hand it through mapped memory.
class WorkQueue {
 public:
  // Items handed over together.
  struct Batch {
    u32 lane = 0;
    u32 first = 0;
    u32 count = 0;
  };

  WorkQueue(const KernelLibrary& probes, const LaunchShape& shape, OwnedStream stream);
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  // Launches the kernel, which leaves by itself after `lifetime`. While it is there, whatever waits for the
  // whole device, such as a free or the loading of a kernel, waits for that.
  void open(Nanos lifetime);
  // Tells the kernel to leave. Any thread may call it; it never throws.
  void close();

  Batch submit(bool urgent, const ProbeArgs& probe, std::span<const Nanos> times);
  // Drops the finished items from the batch's front, and returns whether that was all of them.
  bool finished(Batch& batch) const;

 private:
  [[nodiscard]] bool item_finished(u32 lane, u32 number) const;

  cudaKernel_t kernel_;
  LaunchShape shape_;
  OwnedStream stream_;
  PinnedMemory<QueueMailbox> mailbox_;
  DeviceMemory<QueueHeads> heads_;
  std::mutex submitting_;
};

}  // namespace gpuwait
