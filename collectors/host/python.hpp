#pragma once

#include <map>
#include <optional>
#include <vector>

#include "collectors/host/python_code.hpp"

namespace gpuwait::host {

// Reads the threads, the GIL and the collector of a running CPython from outside. Every method that reads
// throws TornRead. The memory and the table must outlive it.
class Python {
 public:
  struct Symbols {
    Address runtime = 0;
    Address code_type = 0;
  };
  // A stack as it lay in memory, from its outermost frame on.
  struct RawFrame {
    Address at = 0;
    Address code = 0;
    Address instruction = 0;

    bool operator==(const RawFrame&) const = default;
  };
  using RawStack = std::vector<RawFrame>;
  struct Holder {
    pid_t thread = 0;  // 0 if nobody holds the GIL
    bool collects = false;
  };

  Python(pid_t pid, const PythonLayout& layout, Symbols symbols, ProcessMemory& memory, StackTable& table);
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;
  ~Python() = default;

  // Whether a thread that sleeps on this futex waits for the GIL.
  [[nodiscard]] bool is_in_gil(Address futex) const;
  Holder holder();
  // The part of the thread's stack that two reads agree on. Empty if it runs no Python.
  RawStack raw_stack(pid_t thread);
  Maybe<StackId> stack_of(pid_t thread, const RawStack& raw);
  void forget(pid_t thread) { last_stacks_.erase(thread); }

 private:
  void list_threads();
  pid_t thread_of(Address state);
  Address state_of(pid_t thread);
  RawStack walk(Address state);

  pid_t pid_;
  PythonLayout layout_;
  ProcessMemory* memory_;
  StackTable* table_;
  PythonCode code_;
  Address interpreter_ = 0;  // the main one
  Address gil_ = 0;
  std::map<pid_t, Address> states_;
  Address first_state_ = 0;  // when they were listed; a new state comes first
  std::optional<Address> tid_in_pthread_;
  // A thread's outer frames seldom change.
  std::map<pid_t, std::vector<std::pair<RawFrame, StackId>>> last_stacks_;
};

}  // namespace gpuwait::host
