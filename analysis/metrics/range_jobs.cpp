#include "analysis/metrics/range_jobs.hpp"

#include <algorithm>
#include <map>

namespace gpuwait {
namespace {

// How far a profiler may misplace the GPU's times on the host's clock.
constexpr Nanos clock_slack = std::chrono::microseconds(10);

// Jobs in the order of their release, each with the one so far that closes last.
class OpenJobs {
 public:
  // Returns the earlier job that is still open, if any.
  RangeJob* add(RangeJob& job) {
    RangeJob* open = at(job.range->open.start);
    const bool outlasts = open == nullptr || open->range->open.end < job.range->open.end;
    latest_.emplace_back(job.range->open.start, outlasts ? &job : open);
    return open;
  }

  [[nodiscard]] RangeJob* at(Time time) const {
    const auto after = std::ranges::upper_bound(latest_, time, {}, &std::pair<Time, RangeJob*>::first);
    return after != latest_.begin() && (after - 1)->second->range->open.contains(time) ? (after - 1)->second
                                                                                       : nullptr;
  }

 private:
  std::vector<std::pair<Time, RangeJob*>> latest_;
};

}  // namespace

RangeJobs jobs_of_range(const Trace& trace, std::string_view name) {
  RangeJobs found;
  for (const Range& range : trace.ranges) {
    if (trace.names[range.name] == name) found.jobs.push_back({.range = &range});
  }
  std::ranges::stable_sort(found.jobs, {}, [](const RangeJob& job) { return job.range->open; });

  std::map<std::pair<ProcessId, std::optional<std::uint32_t>>, OpenJobs> threads;
  std::map<ProcessId, OpenJobs> processes;
  for (RangeJob& job : found.jobs) {
    processes[job.range->process].add(job);
    if (RangeJob* other = threads[{job.range->process, job.range->thread}].add(job))
      job.whole = other->whole = false;
  }
  for (const Op& op : trace.ops) {
    if (!op.launch) continue;
    const ProcessId process = trace.streams[op.stream].process;
    if (const auto thread = threads.find({process, op.thread}); thread != threads.end()) {
      if (RangeJob* job = thread->second.at(op.launch->start)) job->ops.push_back(&op);
    } else if (processes[process].at(op.launch->start) != nullptr) {
      ++found.ops_of_other_threads;
    }
  }
  for (RangeJob& job : found.jobs) {
    const auto outlasts = [&](const Op* op) { return op->ran.end > job.range->open.end + clock_slack; };
    found.closes_early = found.closes_early || (job.whole && std::ranges::any_of(job.ops, outlasts));
  }
  return found;
}

}  // namespace gpuwait
