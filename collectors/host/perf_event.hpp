#pragma once

#include <vector>

#include "collectors/host/snapshot.hpp"
#include "os/descriptor.hpp"

namespace gpuwait::host {

// Has the kernel copy a thread's registers and stack as it runs, from its timer interrupt. The thread gets no
// signal.
class PerfEvent {
 public:
  // A snapshot for each `period` that the thread runs. Throws a RunError if the system does not allow it.
  PerfEvent(pid_t thread, Nanos period);
  PerfEvent(const PerfEvent&) = delete;
  PerfEvent& operator=(const PerfEvent&) = delete;
  ~PerfEvent();

  // Those since the last call.
  std::vector<Snapshot> take();

 private:
  Descriptor event_;
  void* mapping_ = nullptr;
};

}  // namespace gpuwait::host
