#include "watch/range_names.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/jobs/detect.hpp"
#include "analysis/process_index.hpp"
#include "reports/document/short_name.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_names_told = 8;
constexpr std::size_t most_names_kept = 64;
// A range around so many whole jobs is an epoch. One around fewer may be a step of several batches.
constexpr std::size_t many_jobs = 10;

// Whether it waits for the GPU or exchanges data with the host before the next begins, as no layer of a pass
// does.
bool meets_the_host(const Analysis& analysis, const TimedJob& job, Time next) {
  const auto is_exchange = [](const Op* op) {
    return op->direction == CopyDirection::to_device || op->direction == CopyDirection::to_host;
  };
  return std::ranges::any_of(job.ops, is_exchange) ||
         std::ranges::any_of(
             analysis.processes().calls_of(job.thread.process, job.thread.number, {job.release, next}),
             [](const Call* call) { return is_sync(call->kind); });
}

}  // namespace

bool is_named(const std::string& range, const std::optional<std::string>& name) {
  return name && (range == name || family_of(range) == name);
}

bool has_open_job(const ProcessSnapshot& process, const std::optional<std::string>& name) {
  if (!process.is_alive() || !process.latest) return false;
  const Activity& latest = process.latest->chunk.activity;
  return std::ranges::any_of(latest.open_ranges, [&](const RangeActivity& range) {
    return is_named(latest.names.at(range.name), name);
  });
}

void RangeNames::note(const std::string& name, Interval open) {
  const std::string family = family_of(name);
  if (firsts_.size() == most_names_kept && !firsts_.contains(family)) return;
  Interval& first = firsts_.try_emplace(family, open).first->second;
  first.end = std::min(first.end, open.end);
}

// A range closes after those inside it, so it comes after them.
std::optional<RangeNames::Outer> RangeNames::add(const WindowSnapshot& snapshot, std::uint64_t last_chunk,
                                                 const std::optional<std::string>& jobs, Nanos longest) {
  std::optional<Outer> outer;
  const auto add_range = [&](std::int64_t pid, const KeptChunk& kept, const RangeActivity& range) {
    const std::string& name = kept.chunk.activity.names.at(range.name);
    const Interval open{kept.on_host(range.start), kept.on_host(range.end)};
    if (is_named(name, jobs)) {
      std::deque<Interval>& last = last_jobs_[{pid, range.thread}];
      last.push_back(open);
      if (last.size() > many_jobs) last.pop_front();
      return;
    }
    if (is_library_range(name)) return;
    note(name, open);
    const auto last = last_jobs_.find({pid, range.thread});
    if (last == last_jobs_.end() || open.start < snapshot.whole.start || open.length() > longest) return;
    const auto held = static_cast<std::size_t>(std::ranges::count_if(
        last->second, [&](Interval job) { return job.start >= open.start && job.end <= open.end; }));
    if (held == 0 || (held == many_jobs && jobs_meet_the_host_)) return;
    if (around_.size() == most_names_kept) around_.clear();
    const auto [first, is_first] = around_.try_emplace(family_of(name), open.start);
    if (!is_first) outer = Outer{first->first, first->second};
  };
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number <= last_chunk) continue;
      for (const RangeActivity& range : kept->chunk.activity.ranges)
        add_range(process.head.pid, *kept, range);
    }
    if (jobs || !process.latest) continue;
    const Activity& latest = process.latest->chunk.activity;
    for (const RangeActivity& range : latest.open_ranges) {
      if (const std::string& name = latest.names.at(range.name); !is_library_range(name))
        note(name, {process.latest->on_host(range.start), Time::max()});
    }
  }
  std::erase_if(last_jobs_,
                [&](const auto& each) { return outer || each.second.back().end < snapshot.whole.start; });
  if (outer) around_.clear();
  return outer;
}

void RangeNames::learn_from(const Analysis& analysis, const JobSet& jobs) {
  std::map<ThreadKey, const TimedJob*> previous;
  std::size_t all = 0;
  std::size_t meeting = 0;
  for (const TimedJob& job : std::span(jobs.jobs).last(std::min(jobs.jobs.size(), 4 * many_jobs))) {
    const TimedJob* before = std::exchange(previous[job.thread], &job);
    if (before == nullptr) continue;
    ++all;
    meeting += meets_the_host(analysis, *before, job.release) ? 1 : 0;
  }
  if (all > 0) jobs_meet_the_host_ = meeting * 5 >= all * 4;
}

bool RangeNames::first_opens_in(Interval when) const {
  return std::ranges::any_of(firsts_, [&](const auto& each) {
    return when.contains(each.second.start) && each.second.end > when.end;
  });
}

std::vector<std::string> RangeNames::others(const std::optional<std::string>& jobs) const {
  std::vector<std::string> names;
  for (const auto& [name, first] : firsts_) {
    if (first.end != Time::max() && (!jobs || name != family_of(*jobs)) && names.size() < most_names_told)
      names.push_back(short_name(name));
  }
  return names;
}

std::optional<std::string> overlapping_ranges(const Analysis& analysis) {
  const RangeFamily family = detect_job_ranges(analysis);
  const RangeJobs found = jobs_of_ranges(analysis.trace(), family.ranges, analysis.thread_groups());
  if (std::ranges::count(found.jobs, false, &RangeJob::whole) * 2 <= std::ssize(found.jobs))
    return std::nullopt;
  return family.name;
}

}  // namespace gpuwait
