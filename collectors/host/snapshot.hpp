#pragma once

#include <optional>
#include <vector>

#include "collectors/host/process_memory.hpp"
#include "os/time.hpp"

namespace gpuwait::host {

// What it takes to unwind a native thread's stack.
struct Snapshot {
  static constexpr std::uint32_t most_bytes = 32 << 10;

  Nanos taken{};  // on CLOCK_MONOTONIC_RAW
  Address program_counter = 0;
  Address stack_pointer = 0;
  std::optional<Address> frame_pointer;  // unknown for a thread that sleeps
  std::vector<std::byte> stack;          // from the stack pointer up
};

}  // namespace gpuwait::host
