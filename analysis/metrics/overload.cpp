#include "analysis/metrics/overload.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

// At each job's release, how many earlier ones the host had not yet seen end.
std::vector<std::int64_t> backlogs_of(const Trace& trace, std::span<const JobId> jobs) {
  std::priority_queue<Time, std::vector<Time>, std::greater<>> unfinished;
  std::vector<std::int64_t> backlogs;
  backlogs.reserve(jobs.size());
  for (const JobId id : jobs) {
    const Job& job = trace.jobs[id];
    while (!unfinished.empty() && unfinished.top() <= job.release) unfinished.pop();
    backlogs.push_back(std::ssize(unfinished));
    unfinished.push(job.seen.value_or(Time::max()));
  }
  return backlogs;
}

// The least backlog of each quarter exceeds that of the one before. A hiccup raises a quarter's peak but
// not its floor, and a steady backlog raises all the floors alike.
bool keeps_growing(std::span<const std::int64_t> backlogs) {
  constexpr std::size_t parts = 4;
  if (backlogs.size() < 2 * parts) return false;
  std::int64_t previous = -1;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = backlogs.size() * part / parts;
    const std::size_t last = backlogs.size() * (part + 1) / parts;
    const std::int64_t floor = std::ranges::min(backlogs.subspan(first, last - first));
    if (floor <= previous) return false;
    previous = floor;
  }
  return true;
}

}  // namespace

std::optional<Overload> find_overload(const TraceIndex& index, TaskId task) {
  const Trace& trace = index.trace();
  const std::span<const JobId> jobs = index.jobs_of(task);
  const std::int64_t never_launched =
      std::ranges::count_if(jobs, [&](JobId job) { return !trace.jobs[job].seen; });
  const Release release = trace.tasks[task].release;
  const bool scheduled = release == Release::periodic || release == Release::poisson;
  if (jobs.empty() || (!scheduled && never_launched == 0)) return std::nullopt;

  const std::vector<std::int64_t> backlogs = backlogs_of(trace, jobs);
  const auto released_before = [&](Time time) {
    const auto found =
        std::ranges::lower_bound(jobs, time, {}, [&](JobId job) { return trace.jobs[job].release; });
    return backlogs.begin() + (found - jobs.begin());
  };
  // Work drains between windows, so each is judged by itself.
  const bool growing =
      std::ranges::any_of(trace.trials[trace.tasks[task].trial].windows, [&](const Interval& window) {
        const auto first = released_before(window.start);
        return keeps_growing({first, std::max(first, released_before(window.end))});
      });
  if (!growing && never_launched == 0) return std::nullopt;
  return Overload{task, std::ranges::max(backlogs), never_launched};
}

}  // namespace gpuwait
