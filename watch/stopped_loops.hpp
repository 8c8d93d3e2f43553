#pragma once

#include "watch/hangs.hpp"
#include "watch/thread_doings.hpp"

namespace gpuwait {

// Finds the loops without ranges that hang on the host, each once. No open range tells such a hang from a
// server that is idle, so it goes by what the loop's thread does, and by how long it has paused before.
class StoppedLoops {
 public:
  explicit StoppedLoops(Nanos after) : after_(after) {}

  // `loops` has the thread of each, by its pid.
  std::optional<Hang> find(const WindowSnapshot& snapshot, const std::map<std::int64_t, std::uint32_t>& loops,
                           const std::function<std::vector<ThreadDoing>()>& threads);

 private:
  struct Pauses {
    Time last_work = Time::min();
    Nanos longest{};  // of those that it came back from
    Nanos present{};
    bool is_judged = false;  // the present one
  };

  Nanos after_;
  std::map<std::int64_t, Pauses> pauses_;  // by pid
};

}  // namespace gpuwait
