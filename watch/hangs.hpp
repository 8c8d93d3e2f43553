#pragma once

#include <set>

#include "collectors/window/window.hpp"

namespace gpuwait {

struct Hang {
  std::string what;                // "request has not ended after 30.0 s"
  std::vector<std::string> waits;  // a sentence for each stream and each thread
};

// Finds the jobs and GPU ops that do not end, each once.
class HangFinder {
 public:
  explicit HangFinder(Nanos after) : after_(after) {}

  // `job_name` is that of the jobs' ranges, if it is known.
  std::optional<Hang> find(const WindowSnapshot& snapshot, const std::optional<std::string>& job_name);

 private:
  Nanos after_;
  std::uint64_t last_chunk_ = 0;
  std::set<std::tuple<std::int64_t, std::uint32_t, Nanos>>
      told_;  // open ranges, by process, thread and start
};

// A sentence for each thread, on what it was doing in `when`.
std::vector<std::string> what_threads_do(const WindowSnapshot& snapshot,
                                         const host::SampledProcesses& sampled, Interval when);

}  // namespace gpuwait
