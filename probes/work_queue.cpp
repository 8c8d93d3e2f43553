#include "probes/work_queue.hpp"

#include <atomic>
#include <thread>

namespace gpuwait {

WorkQueue::WorkQueue(const KernelLibrary& probes, const LaunchShape& shape, OwnedStream stream)
    : kernel_(probes.kernel("gpuwait_queue")),
      shape_(shape),
      stream_(std::move(stream)),
      mailbox_(make_pinned_memory<QueueMailbox>()),
      heads_(make_device_memory<QueueHeads>()) {
  load_kernel(kernel_);
}

WorkQueue::~WorkQueue() {
  close();
  cudaStreamSynchronize(stream_.get());
}

void WorkQueue::open(Nanos lifetime) {
  QueueMailbox* mailbox = mailbox_.get();
  QueueHeads* heads = heads_.get();
  auto nanoseconds = static_cast<u64>(lifetime.count());
  std::array<void*, 3> arguments{static_cast<void*>(&mailbox), static_cast<void*>(&heads), &nanoseconds};
  launch(kernel_, shape_, arguments.data(), stream_.get());
}

void WorkQueue::close() { std::atomic_ref(mailbox_->closed).store(1); }

WorkQueue::Batch WorkQueue::submit(bool urgent, const ProbeArgs& probe, std::span<const Nanos> times) {
  const std::scoped_lock lock(submitting_);
  const u32 lane = urgent ? 0 : 1;
  const Batch batch{
      .lane = lane, .first = mailbox_->submitted[lane], .count = static_cast<u32>(times.size())};
  for (u32 i = 0; i < batch.count; ++i) {
    const u32 number = batch.first + i;
    while (number >= queue_slots && !item_finished(lane, number - queue_slots)) std::this_thread::yield();
    mailbox_->items[lane][number % queue_slots] = {
        .probe = probe, .time = static_cast<u64>(times[i].count()), .index = i, .count = batch.count};
  }
  std::atomic_ref(mailbox_->submitted[lane]).store(batch.first + batch.count);
  return batch;
}

bool WorkQueue::finished(Batch& batch) const {
  for (; batch.count > 0 && item_finished(batch.lane, batch.first); ++batch.first) --batch.count;
  return batch.count == 0;
}

bool WorkQueue::item_finished(u32 lane, u32 number) const {
  return std::atomic_ref(mailbox_->finished[lane][number % queue_slots]).load() > number;
}

}  // namespace gpuwait
