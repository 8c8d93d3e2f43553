#pragma once

#include "watch/hangs.hpp"
#include "watch/loops.hpp"
#include "watch/thread_doings.hpp"

namespace gpuwait {

// Finds the loops that hang on the host outside any job's range, each once. Nothing tells such a hang from a
// server that is idle, so it goes by what the loop's thread does, and by how long it has paused before.
class StoppedLoops {
 public:
  explicit StoppedLoops(Nanos after) : after_(after) {}

  std::optional<Hang> find(const WindowSnapshot& snapshot, const Loops& loops, const JobNames& names,
                           const std::function<std::vector<ThreadDoing>()>& threads);

 private:
  struct Pauses {
    std::uint64_t loop = 0;  // its number
    Time last_work = Time::min();
    Nanos longest{};  // of those that it came back from
    Nanos present{};
    Nanos next_look{};  // at its thread, in the present one
  };

  Nanos after_;
  std::map<Pid, Pauses> pauses_;
};

}  // namespace gpuwait
