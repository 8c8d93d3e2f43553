#include "watch/job_candidates.hpp"

#include <algorithm>

#include "analysis/process_index.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {
namespace {

bool meets_the_host(const Analysis& analysis, ThreadKey thread, std::span<const Op* const> ops,
                    Interval when) {
  return std::ranges::any_of(ops, [](const Op* op) { return exchanges_with_host(*op); }) ||
         std::ranges::any_of(analysis.processes().calls_of(thread.process, thread.number, when),
                             [](const Call* call) { return is_sync(call->kind); });
}

std::vector<const TimedJob*> watched_jobs(const Analysis& analysis) {
  std::vector<const TimedJob*> jobs;
  for (const JobSet& set : analysis.jobs()) {
    for (const TimedJob& job : set.detected ? std::span<const TimedJob>() : std::span(set.jobs))
      jobs.push_back(&job);
  }
  return jobs;
}

// By thread, and under no number for the whole process.
std::map<ThreadKey, TimeSet> times_in_watched_jobs(const Analysis& analysis) {
  std::map<ThreadKey, std::vector<Interval>> open;
  for (const TimedJob* job : watched_jobs(analysis)) {
    open[job->thread].push_back({job->release, job->close});
    open[{job->thread.process}].push_back({job->release, job->close});
  }
  std::map<ThreadKey, TimeSet> in_jobs;
  for (auto& [thread, times] : open) in_jobs.emplace(thread, std::move(times));
  return in_jobs;
}

// `requests` are in the order of their release.
bool tell_more_than_a_loop(const Analysis& analysis, std::span<const RangeJob> requests) {
  const Interval extent{requests.front().range->open.start, requests.back().range->open.end};
  std::int64_t inside = 0;
  for (const RangeJob& job : requests) inside += std::ssize(job.ops);
  const std::int64_t all = std::ranges::count_if(
      analysis.trace().ops, [&](const Op& op) { return op.launch && extent.contains(op.launch->start); });
  const auto loop = std::ranges::find(analysis.jobs(), JobSet::Source::period, &JobSet::source);
  const bool are_phases =
      loop != analysis.jobs().end() &&
      std::ssize(requests) * 2 > 3 * std::ranges::count_if(loop->jobs, [&](const TimedJob& job) {
                                   return extent.overlaps({job.release, job.close});
                                 });
  return inside * 5 >= all * 4 && !are_phases;
}

}  // namespace

std::optional<bool> do_most_meet_the_host(const Analysis& analysis, const JobSet& set) {
  constexpr std::size_t enough_jobs = 40;
  std::map<ThreadKey, const TimedJob*> previous;
  std::size_t all = 0;
  std::size_t meeting = 0;
  for (const TimedJob& job : std::span(set.jobs).last(std::min(set.jobs.size(), enough_jobs))) {
    const TimedJob* before = std::exchange(previous[job.thread], &job);
    if (before == nullptr) continue;
    ++all;
    meeting += meets_the_host(analysis, job.thread, before->ops, {before->release, job.release}) ? 1 : 0;
  }
  return all == 0 ? std::nullopt : std::optional(meeting * 5 >= all * 4);
}

bool nest_with_watched(const Analysis& analysis, const JobSet& found) {
  std::map<ThreadKey, TimeSet> in_jobs = times_in_watched_jobs(analysis);
  std::size_t inside = 0;
  for (const TimedJob& job : found.jobs) {
    if (in_jobs[job.thread].length_in({job.release, job.close}) > Nanos{}) return true;
    inside += in_jobs[{job.thread.process}].contains(job.release) ? 1 : 0;
  }
  return inside * 2 >= found.jobs.size();
}

std::vector<const Range*> requests_among(const Analysis& analysis, std::vector<const Range*> ranges,
                                         bool would_replace_a_loop) {
  if (ranges.empty()) return {};
  std::map<ThreadKey, TimeSet> in_jobs = times_in_watched_jobs(analysis);
  std::erase_if(ranges, [&](const Range* range) {
    return in_jobs[{range->process, range->thread}].length_in(range->open) > Nanos{};
  });
  if (ranges.empty()) return {};

  const Trace& trace = analysis.trace();
  std::vector<bool> is_watched(trace.ops.size());
  for (const TimedJob* job : watched_jobs(analysis)) {
    for (const Op* op : job->ops) is_watched[index_of(trace.ops.id_of(*op))] = true;
  }
  const auto is_own_kernel = [&](const Op* op) {
    return runs_on_sms(*op) && !is_watched[index_of(trace.ops.id_of(*op))];
  };
  std::vector<RangeJob> requests = jobs_of_ranges(trace, std::move(ranges), analysis.thread_groups()).jobs;
  std::erase_if(requests, [&](const RangeJob& job) {
    return !job.whole || std::ranges::none_of(job.ops, is_own_kernel) ||
           !meets_the_host(analysis, {job.range->process, job.range->thread}, job.ops, job.range->open);
  });
  if (requests.empty() || (would_replace_a_loop && !tell_more_than_a_loop(analysis, requests))) return {};
  std::vector<const Range*> found;
  std::ranges::transform(requests, std::back_inserter(found), &RangeJob::range);
  return found;
}

std::vector<const Range*> steps_in_epochs(const Analysis& analysis, std::vector<const Range*> ranges,
                                          std::span<const Range* const> requests) {
  std::map<std::pair<ThreadKey, Time>, const Range*> by_end;
  for (const Range* each : requests) by_end[{{each->process, each->thread}, each->open.end}] = each;
  const auto request_around = [&](const Range* range) -> const Range* {
    const ThreadKey thread{range->process, range->thread};
    const auto next = by_end.lower_bound({thread, range->open.end});
    const bool holds = next != by_end.end() && next->first.first == thread && next->second != range &&
                       next->second->open.start <= range->open.start;
    return holds ? next->second : nullptr;
  };
  std::erase_if(ranges, [&](const Range* range) { return request_around(range) == nullptr; });
  std::map<std::pair<const Range*, std::string>, std::vector<const Range*>> held;
  for (const Range* step : requests_among(analysis, std::move(ranges), false))
    held[{request_around(step), family_of(analysis.trace().names[step->name])}].push_back(step);
  std::vector<const Range*> steps;
  for (const auto& [epoch, own] : held) {
    if (own.size() >= many_jobs) std::ranges::copy(own, std::back_inserter(steps));
  }
  return steps;
}

}  // namespace gpuwait
