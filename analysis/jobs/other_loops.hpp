#pragma once

#include <map>

#include "analysis/analysis.hpp"
#include "analysis/jobs/thread_groups.hpp"

namespace gpuwait {

// Finds the loops that a thread runs between two jobs, such as an evaluation between two training steps. The
// batches that those wait for are not the next job's.
class OtherLoops {
 public:
  explicit OtherLoops(const Analysis& analysis) : analysis_(analysis) {}

  // When the thread left such a loop, or else the start of `between`.
  Time end_in(ThreadKey thread, Interval between);

 private:
  bool works_on_a_batch(ThreadKey thread, Interval when);

  const Analysis& analysis_;
  std::map<ThreadKey, std::vector<Time>> kernel_launches_;  // of the threads that have been asked about
};

}  // namespace gpuwait
