#pragma once

#include <map>
#include <set>

#include "watch/pid.hpp"

namespace gpuwait {

// The loop that each process is in. Loading a model, training and evaluating are different
// loops, and the iterations of one say nothing of another's.
class Loops {
 public:
  struct Loop {
    std::optional<std::uint32_t> thread;
    std::set<std::string> kernels;  // of an iteration of median size
    std::uint64_t number = 0;       // counts the loops of all processes
  };

  // Returns the pids that have begun a loop. One with no kernels, which uploads weights, does not count.
  std::set<Pid> follow(const Trace& trace, const JobSet& iterations);
  void keep_only(const std::set<Pid>& pids);

  [[nodiscard]] const Loop* of(Pid pid) const;

 private:
  std::map<Pid, Loop> loops_;
  std::uint64_t count_ = 0;
};

}  // namespace gpuwait
