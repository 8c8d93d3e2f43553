#pragma once

#include "collectors/window/window.hpp"

namespace gpuwait {

// What a thread did for most of a stretch.
struct ThreadDoing {
  std::int64_t pid = 0;
  std::uint32_t thread = 0;
  ThreadState state = ThreadState::unknown;
  bool waits_for_input = false;  // in a framework's data loader
  std::string sentence;
};

std::vector<ThreadDoing> what_threads_do(const WindowSnapshot& snapshot,
                                         const host::SampledProcesses& sampled, Interval when);

// " of python:812", or nothing if it is the only process.
std::string in_process(const WindowSnapshot& snapshot, const ProcessSnapshot& process);

}  // namespace gpuwait
