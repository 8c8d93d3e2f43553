#pragma once

#include <set>

#include "collectors/window/window.hpp"
#include "trace/reason.hpp"

namespace gpuwait {

// What a thread did for most of a stretch.
struct ThreadDoing {
  std::int64_t pid = 0;
  std::uint32_t thread = 0;
  ThreadState state = ThreadState::unknown;
  std::set<Reason> marks;  // that its stacks show, such as `input` in a data loader
  std::string sentence;
};

std::vector<ThreadDoing> what_threads_do(const WindowSnapshot& snapshot,
                                         const host::SampledProcesses& sampled, Interval when);

// " of python:812", or nothing if it is the only process.
std::string in_process(const WindowSnapshot& snapshot, const ProcessSnapshot& process);

}  // namespace gpuwait
