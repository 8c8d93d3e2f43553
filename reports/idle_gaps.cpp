#include "reports/idle_gaps.hpp"

#include <algorithm>

#include "analysis/process_index.hpp"
#include "reports/answer/answer.hpp"
#include "reports/job_shares.hpp"

namespace gpuwait {
namespace {

void add_to_gap(IdleGap& gap, const TimedJob& job, Segment segment) {
  segment.when = {std::max(segment.when.start, gap.when.start), std::min(segment.when.end, gap.when.end)};
  auto part =
      std::ranges::find(gap.parts, segment.reason, [](const IdlePart& each) { return each.longest.reason; });
  if (part == gap.parts.end()) part = gap.parts.insert(part, {{}, segment, &job});
  // A wait for input can begin while the job before it still runs, and so be on both paths.
  part->time += std::min(segment.when.length(), gap.time_outside_jobs());
  if (segment.when.length() > part->longest.when.length()) *part = {part->time, segment, &job};
  if (part->time == Nanos{}) gap.parts.erase(part);
  std::ranges::sort(gap.parts, std::greater{}, &IdlePart::time);
}

// From the start of the first job that counts and begins on each GPU, to the end of the last.
std::map<const DeviceWork*, Interval> extents_of_jobs(const Analysis& analysis) {
  std::map<const DeviceWork*, Interval> extents;
  for (const JobSet& set : analysis.jobs()) {
    for (const TimedJob& job : set.jobs) {
      if (!job.counts() || job.ops.empty()) continue;
      const Interval own = extent_of(job);
      Interval& all = extents.try_emplace(analysis.index().work_of(*job.ops.front()), own).first->second;
      all = {std::min(all.start, own.start), std::max(all.end, own.end)};
    }
  }
  return extents;
}

}  // namespace

Nanos IdleGap::time_outside_jobs() const {
  Nanos rest = when.length();
  for (const IdlePart& part : parts) rest -= part.time;
  return rest;
}

const IdlePart* IdleGap::main_part() const {
  return !parts.empty() && parts.front().time >= time_outside_jobs() ? &parts.front() : nullptr;
}

TimeSet busy_time(const DeviceWork& work) {
  std::vector<Interval> running;
  running.reserve(work.ops.size() + work.migrations.size());
  for (const Op* op : work.ops) running.push_back(op->ran);
  for (const Op* op : work.migrations) running.push_back(op->ran);
  return TimeSet(std::move(running));
}

std::vector<IdleGap> idle_gaps(const Analysis& analysis) {
  const std::map<const DeviceWork*, Interval> extents = extents_of_jobs(analysis);
  std::vector<IdleGap> gaps;
  for (const DeviceWork& work : analysis.index().device_work()) {
    const auto add = [&](Interval when) {
      if (when.start >= when.end) return;
      const auto next = std::ranges::lower_bound(work.ops, when.end, {}, start_of);
      gaps.push_back({when, work.device, next == work.ops.begin() ? nullptr : next[-1],
                      next != work.ops.end() && (*next)->ran.start == when.end ? *next : nullptr});
    };
    const auto jobs = extents.find(&work);
    Time since = jobs == extents.end() ? Time::max() : jobs->second.start;
    for (const Interval& busy : busy_time(work)) add({std::exchange(since, busy.end), busy.start});
    if (jobs != extents.end()) add({since, jobs->second.end});
  }
  return gaps;
}

std::vector<JobInSet> jobs_of_ops(const Report& report) {
  std::vector<JobInSet> jobs(report.trace().ops.size());
  for (const PathProfile* profile : profiles_of(report)) {
    for (const TimedJob& job : profile->set->jobs) {
      for (const Op* op : job.whole ? job.ops : std::span<const Op* const>()) {
        JobInSet& entry = jobs[index_of(report.trace().ops.id_of(*op))];
        if (entry.job == nullptr) entry = {profile->set, &job};
      }
    }
  }
  return jobs;
}

IdleReasons::IdleReasons(const Report& report, std::span<IdleGap> gaps) {
  const Trace& trace = report.trace();
  const ThreadGroups& groups = report.analysis->thread_groups();
  const std::vector<JobInSet> jobs = jobs_of_ops(report);
  const auto group_of = [&](const Op& op) { return groups.group_of(thread_of(trace, op)); };
  for (IdleGap& gap : gaps) {
    JobInSet of = gap.next == nullptr ? JobInSet{} : jobs[index_of(trace.ops.id_of(*gap.next))];
    // A thread's last job can end in the gap before some work that is in no job, or before none.
    if (of.job == nullptr && gap.before != nullptr &&
        (gap.next == nullptr ||
         (gap.before->task == gap.next->task && group_of(*gap.before) == group_of(*gap.next))))
      of = jobs[index_of(trace.ops.id_of(*gap.before))];
    if (of.job != nullptr) gaps_[owner_of(*of.set, *of.job)][gap.device].push_back(&gap);
  }
}

void IdleReasons::add(const JobSet& set, const TimedJob& job, std::span<const Segment> path) {
  const auto found = gaps_.find(owner_of(set, job));
  if (found == gaps_.end()) return;
  for (const auto& [device, gaps] : found->second) {
    for (const Segment& segment : path) {
      auto gap = std::ranges::upper_bound(gaps, segment.when.start, {},
                                          [](const IdleGap* each) { return each->when.end; });
      for (; gap != gaps.end() && (*gap)->when.start < segment.when.end; ++gap)
        add_to_gap(**gap, job, segment);
    }
  }
}

IdleReasons::Owner IdleReasons::owner_of(const JobSet& set, const TimedJob& job) {
  return {&set, job.thread, job.ops.empty() ? Maybe<TaskId>() : job.ops.front()->task};
}

}  // namespace gpuwait
