#pragma once

#include <optional>
#include <string_view>

#include "collectors/host/process_memory.hpp"
#include "os/descriptor.hpp"
#include "trace/sample.hpp"

namespace gpuwait::host {

// What /proc says of one thread. Its files stay open, so a later thread with the same id is never read.
class ThreadStatus {
 public:
  struct Schedule {
    Nanos on_core{};
    Nanos waiting{};  // for a core
    std::int64_t turns = 0;

    bool operator==(const Schedule&) const = default;
  };
  struct Doing {
    ThreadState state = ThreadState::unknown;
    // The rest is for a thread that sleeps, where the system tells it.
    std::string_view system_call;
    Address futex = 0;
    Address stack_pointer = 0;
    Address program_counter = 0;

    bool operator==(const Doing&) const = default;
  };

  ThreadStatus(pid_t pid, pid_t thread);

  // Absent on a system that does not count it.
  [[nodiscard]] std::optional<Schedule> schedule() const;
  // Absent once the thread has ended.
  [[nodiscard]] std::optional<Doing> doing() const;

 private:
  Descriptor schedstat_;
  Descriptor syscall_;
  Descriptor stat_;
};

}  // namespace gpuwait::host
