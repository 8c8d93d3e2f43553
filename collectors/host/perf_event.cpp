#include "collectors/host/perf_event.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>

namespace gpuwait::host {
namespace {

constexpr std::size_t ring_bytes = 256 << 10;
// On x86-64, in the order in which a sample has them.
constexpr std::uint64_t frame_stack_and_program_registers = 1U << 6U | 1U << 7U | 1U << 8U;

// What follows the header of a sample with these registers. The stack comes next, and then how much of it is
// filled.
struct SampleHead {
  std::uint64_t time;
  std::uint64_t abi;
  Address frame_pointer;
  Address stack_pointer;
  Address program_counter;
  std::uint64_t stack_bytes;
};

std::size_t mapped_bytes() { return static_cast<std::size_t>(getpagesize()) + ring_bytes; }

}  // namespace

PerfEvent::PerfEvent(pid_t thread, Nanos period) {
#ifndef __x86_64__
  throw RunError("the processor is not x86-64");
#endif
  perf_event_attr wanted{};
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.size = sizeof wanted;
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = static_cast<std::uint64_t>(period.count());
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = frame_stack_and_program_registers;
  wanted.sample_stack_user = Snapshot::most_bytes;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC_RAW;
  const auto opened = [&] {
    return syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
  };
  long event = opened();
  // Without privileges, a thread is sampled only outside its system calls.
  wanted.exclude_kernel = 1;
  if (event < 0) event = opened();
  event_ = Descriptor(static_cast<int>(check_system(event, "opening a perf event")));
  mapping_ = mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
  if (mapping_ == MAP_FAILED) check_system(-1, "mapping a perf event");
}

PerfEvent::~PerfEvent() { munmap(mapping_, mapped_bytes()); }

std::vector<Snapshot> PerfEvent::take() {
  auto& control = *static_cast<perf_event_mmap_page*>(mapping_);
  const std::byte* ring = static_cast<const std::byte*>(mapping_) + getpagesize();
  const auto copy = [&](std::uint64_t from, void* to, std::size_t size) {
    const std::size_t before_end = std::min<std::size_t>(size, ring_bytes - from % ring_bytes);
    std::copy_n(ring + from % ring_bytes, before_end, static_cast<std::byte*>(to));
    std::copy_n(ring, size - before_end, static_cast<std::byte*>(to) + before_end);
  };
  std::vector<Snapshot> snapshots;
  const std::uint64_t end = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  perf_event_header header{};
  for (std::uint64_t at = control.data_tail; at < end;
       at += std::max<std::size_t>(header.size, sizeof header)) {
    SampleHead head{};
    copy(at, &header, sizeof header);
    copy(at + sizeof header, &head, sizeof head);
    if (header.type != PERF_RECORD_SAMPLE || head.abi != PERF_SAMPLE_REGS_ABI_64) continue;
    const std::uint64_t stack = at + sizeof header + sizeof head;
    std::uint64_t filled = 0;
    copy(stack + head.stack_bytes, &filled, sizeof filled);
    Snapshot& taken = snapshots.emplace_back(
        Snapshot{Nanos(head.time), head.program_counter, head.stack_pointer, head.frame_pointer});
    taken.stack.resize(std::min(filled, head.stack_bytes));
    copy(stack, taken.stack.data(), taken.stack.size());
  }
  std::atomic_ref(control.data_tail).store(end, std::memory_order_release);
  return snapshots;
}

}  // namespace gpuwait::host
