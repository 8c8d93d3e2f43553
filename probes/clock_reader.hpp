#pragma once

#include "os/host_clock.hpp"
#include "probes/kernel_library.hpp"
#include "probes/records.hpp"
#include "probes/runtime.hpp"
#include "probes/timer_reading.hpp"

namespace gpuwait {

// Matches the GPU's timer to the host's clock, by round trips through mapped memory. It runs a kernel, so
// it must not be used while anything is being measured.
class ClockReader {
 public:
  ClockReader(const KernelLibrary& probes, HostClock clock);

  TimerReading read();

 private:
  cudaKernel_t kernel_;
  HostClock clock_;
  PinnedMemory<ClockMailbox> mailbox_;
};

}  // namespace gpuwait
