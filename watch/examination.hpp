#pragma once

#include "collectors/window/window.hpp"
#include "watch/pid.hpp"
#include "watch/seen_job.hpp"

namespace gpuwait {

// An analysis begins this long before a job, for the job before it and the work that it may have waited
// behind.
inline constexpr Nanos least_lead = std::chrono::milliseconds(50);

// The jobs that one examination found, and what it takes to explain them.
struct Examination {
  // The jobs of one series in the analysis.
  struct Part {
    std::uint64_t series = 0;
    const JobSet* set = nullptr;
    std::vector<std::pair<const TimedJob*, std::size_t>> timed;  // each with its place in `jobs`
  };

  std::shared_ptr<const WindowSnapshot> snapshot;
  std::vector<SeenJob> jobs;
  std::set<std::uint64_t> series;  // the numbers of those that go on

  // The snapshot from a moment on. Any thread may call it.
  std::function<std::unique_ptr<Analysis>(Time from, bool with_native_stacks)> analyse;
  Time from;
  std::unique_ptr<Analysis> analysis;
  std::vector<Part> parts;
};

inline std::set<Pid> pids_in(const WindowSnapshot& snapshot) {
  std::set<Pid> pids;
  for (const ProcessSnapshot& process : snapshot.processes) pids.insert(process.head.pid);
  return pids;
}

}  // namespace gpuwait
