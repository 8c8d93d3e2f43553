#pragma once

#include <cstdint>

#include "os/time.hpp"
#include "trace/id.hpp"
#include "trace/maybe.hpp"

// What the recorder saw when it looked at a program's threads from outside.
namespace gpuwait {

// A line of a function.
struct CodeLine {
  NameId function{};
  NameId file{};           // empty if unknown
  std::uint32_t line = 0;  // 0 if unknown
  Maybe<NameId> module;    // of native code: the path of its program or library

  auto operator<=>(const CodeLine&) const = default;
};

// A stack: its innermost line, and the stack that called that. A caller has the lower id.
struct Stack {
  Maybe<StackId> caller;
  CodeId code{};

  auto operator<=>(const Stack&) const = default;
};

// The numbers are stored in files: add to them, never renumber.
enum class ThreadState : std::uint8_t {
  unknown = 0,
  running = 1,  // or ready to run
  asleep = 2,   // in something that is none of the following
  on_timer = 3,
  on_io = 4,
  on_lock = 5,  // or a condition, a queue or another thread's end
  on_gil = 6,
};

struct ThreadSample {
  ProcessId process{};
  std::uint32_t thread = 0;
  Interval seen;  // an instant, or the first and last look at a thread that did not wake in between
  ThreadState state = ThreadState::unknown;
  Maybe<NameId> system_call;  // in which it sleeps
  Maybe<StackId> stack;
  Maybe<std::uint32_t> holder;  // of the GIL that it waits for
  Maybe<StackId> holder_stack;
  bool collects = false;  // it, or that holder, runs Python's garbage collector

  bool operator==(const ThreadSample&) const = default;
};

// Time in which a thread could have run and had no core. The system counts it exactly, but only once it is
// over.
struct CoreWait {
  ProcessId process{};
  std::uint32_t thread = 0;
  Interval ended_in;
  Nanos length{};
  bool by_quota = false;  // its cgroup was throttled meanwhile

  bool operator==(const CoreWait&) const = default;
};

}  // namespace gpuwait
