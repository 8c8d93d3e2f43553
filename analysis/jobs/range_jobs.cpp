#include "analysis/jobs/range_jobs.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/jobs/served_jobs.hpp"
#include "analysis/trace_index.hpp"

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

// What a thread that never opens the range launched between the first job and the last.
struct OtherThread {
  std::vector<std::pair<RangeJob*, const Op*>> inside;
  std::size_t outside = 0;

  [[nodiscard]] bool is_only_in_jobs() const { return outside * 10 <= inside.size(); }
};

// Another thread works for the jobs if it launches hardly anything between them, and either takes turns
// with their thread, as PyTorch's backward pass does, or launches all their kernels, as JAX's executor
// does.
void adopt_helpers(const Trace& trace, RangeJobs& found, const std::map<ThreadKey, OtherThread>& others,
                   const std::set<ProcessId>& launching, const ThreadGroups& groups) {
  std::set<ThreadKey> workers;
  for (const auto& [key, other] : others) {
    if (other.is_only_in_jobs() && !launching.contains(key.process)) workers.insert(key);
  }
  const std::vector<bool> is_given = give_to_served_jobs(trace, found.jobs, workers);
  for (const auto& [key, other] : others) {
    for (const auto& [job, op] : other.inside) {
      if (is_given[index_of(trace.ops.id_of(*op))]) continue;
      const bool takes_turns = groups.group_of(key) == groups.group_of({key.process, job->range->thread});
      if (workers.contains(key) || (other.is_only_in_jobs() && takes_turns)) {
        job->ops.push_back(op);
      } else {
        ++found.ops_of_other_threads;
      }
    }
  }
}

}  // namespace

std::string family_of(std::string_view name) {
  // A word of eight or more hexadecimal digits, with the further groups of a UUID.
  static const RE2 id("(^|[^[:alnum:]])(?:0x)?[[:xdigit:]]{8,}(?:-[[:xdigit:]]{4,})*($|[^[:alnum:]])",
                      RE2::Latin1);
  std::string family(name);
  while (RE2::Replace(&family, id, R"(\1\2)")) {
  }
  std::erase_if(family, [](char letter) { return letter >= '0' && letter <= '9'; });
  if (family.size() == name.size()) return family;
  family.erase(family.find_last_not_of(" #_-:=.") + 1);
  return family.empty() ? "#" : family;
}

std::vector<const Range*> ranges_named(const Trace& trace, std::string_view name) {
  std::vector<const Range*> found;
  for (const bool exact : {true, false}) {
    std::vector<bool> fits;
    for (const std::string& each : trace.names)
      fits.push_back(exact ? each == name : family_of(each) == name);
    for (const Range& range : trace.ranges) {
      if (fits[index_of(range.name)]) found.push_back(&range);
    }
    if (!found.empty()) break;
  }
  return found;
}

void keep_outermost(std::vector<const Range*>& ranges) {
  std::ranges::sort(ranges, [](const Range* a, const Range* b) {
    return std::tie(a->open.start, b->open.end, a) < std::tie(b->open.start, a->open.end, b);
  });
  std::map<ThreadKey, Time> open_until;
  std::set<ThreadKey> overlapping;
  std::set<const Range*> nested;
  for (const Range* range : ranges) {
    Time& until = open_until.try_emplace({range->process, range->thread}, Time::min()).first->second;
    if (range->open.start < until && range->open.end > until)
      overlapping.insert({range->process, range->thread});
    if (range->open.start < until) nested.insert(range);
    until = std::max(until, range->open.end);
  }
  std::erase_if(ranges, [&](const Range* range) {
    return nested.contains(range) && !overlapping.contains({range->process, range->thread});
  });
}

RangeJobs jobs_of_ranges(const Trace& trace, std::vector<const Range*> ranges, const ThreadGroups& groups) {
  RangeJobs found;
  keep_outermost(ranges);
  for (const Range* range : ranges) found.jobs.push_back({.range = range});
  if (ranges.empty()) return found;

  Interval extent = ranges.front()->open;
  std::map<ThreadKey, OpenJobs> threads;
  std::map<ProcessId, OpenJobs> processes;
  for (RangeJob& job : found.jobs) {
    extent.end = std::max(extent.end, job.range->open.end);
    processes[job.range->process].add(job);
    if (RangeJob* other = threads[{job.range->process, job.range->thread}].add(job))
      job.whole = other->whole = false;
  }

  std::map<ThreadKey, OtherThread> others;
  std::set<ProcessId> launching;  // those whose jobs launch kernels from their own threads
  for (const Op& op : trace.ops) {
    if (!op.launch || !extent.contains(op.launch->start)) continue;
    const ThreadKey key = thread_of(trace, op);
    const auto own = threads.find(key);
    RangeJob* job = (own != threads.end() ? own->second : processes[key.process]).at(op.launch->start);
    if (own == threads.end() && job == nullptr) {
      ++others[key].outside;
    } else if (own == threads.end()) {
      others[key].inside.emplace_back(job, &op);
    } else if (job != nullptr) {
      job->ops.push_back(&op);
      if (runs_on_sms(op)) launching.insert(key.process);
    } else {
      ++found.ops_between;
      found.kernels_between += runs_on_sms(op) ? 1 : 0;
    }
  }

  adopt_helpers(trace, found, others, launching, groups);
  for (RangeJob& job : found.jobs) {
    job.ops.shrink_to_fit();
    const auto outlasts = [&](const Op* op) { return op->ran.end > job.range->open.end + clock_slack; };
    found.closes_early = found.closes_early || (job.whole && std::ranges::any_of(job.ops, outlasts));
  }
  return found;
}

}  // namespace gpuwait
