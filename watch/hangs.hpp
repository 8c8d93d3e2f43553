#pragma once

#include <set>

#include "watch/range_names.hpp"

namespace gpuwait {

struct Hang {
  std::string what;                // "request has not ended after 30.0 s"
  std::vector<std::string> waits;  // a sentence for each stream
  std::string job_name;            // if a job's range is open
};

// Finds the jobs and GPU ops that do not end, each once.
class HangFinder {
 public:
  explicit HangFinder(Nanos after) : after_(after) {}

  std::optional<Hang> find(const WindowSnapshot& snapshot, const RangeNames& names);

 private:
  Nanos after_;
  std::uint64_t last_chunk_ = 0;
  std::set<std::tuple<std::int64_t, std::uint32_t, Nanos>>
      told_;  // open ranges, by process, thread and start
};

// When its last chunk with GPU ops was written; Time::min() if the window holds none.
Time last_work_of(const ProcessSnapshot& process);

}  // namespace gpuwait
