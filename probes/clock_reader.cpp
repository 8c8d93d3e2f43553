#include "probes/clock_reader.hpp"

#include <array>
#include <atomic>
#include <future>

#include "os/clock_map.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr u64 exchange_count = 400;
constexpr Nanos timeout = 1500ms;

std::vector<ClockExchange> exchange_pings(ClockMailbox& mailbox, const HostClock& clock) {
  std::vector<ClockExchange> exchanges;
  exchanges.reserve(exchange_count);
  const Time deadline = clock.now() + timeout;
  u64 answer = 0;
  for (u64 ping = 1; ping <= exchange_count; ++ping) {
    // A coarse timer can give the same reading twice, so the previous answer is cleared first.
    std::atomic_ref(mailbox.pong).store(0);
    const Time sent = clock.now();
    std::atomic_ref(mailbox.ping).store(ping);
    for (unsigned polls = 1; (answer = std::atomic_ref(mailbox.pong).load()) == 0; ++polls) {
      if (polls % 4096 == 0 && clock.now() > deadline) return exchanges;
    }
    exchanges.push_back({.sent = sent, .gpu = Nanos(answer), .received = clock.now()});
  }
  return exchanges;
}

}  // namespace

ClockReader::ClockReader(const KernelLibrary& probes, HostClock clock)
    : kernel_(probes.kernel("gpuwait_clock")), clock_(clock), mailbox_(make_pinned_memory<ClockMailbox>()) {
  load_kernel(kernel_);
}

TimerReading ClockReader::read() {
  ClockMailbox* mailbox = mailbox_.get();
  *mailbox = {};
  // On a thread of its own, because under a debugger or CUDA_LAUNCH_BLOCKING the launch does not return.
  auto host_side = std::async(std::launch::async, exchange_pings, std::ref(*mailbox), clock_);
  u64 count = exchange_count;
  auto lifetime = static_cast<u64>(timeout.count());
  std::array<void*, 3> arguments{static_cast<void*>(&mailbox), &count, &lifetime};
  check(cudaLaunchKernel(kernel_, {1, 1, 1}, {1, 1, 1}, arguments.data(), 0, cudaStreamLegacy),
        "launching the clock kernel");
  const std::vector<ClockExchange> exchanges = host_side.get();
  check(cudaStreamSynchronize(cudaStreamLegacy), "reading the GPU's timer");
  if (exchanges.empty()) throw RunError("the GPU did not answer within 1.5 s when its timer was read");
  const Nanos tick(mailbox->tick);
  return {.reading = tightest_reading(exchanges, tick), .tick = tick};
}

}  // namespace gpuwait
