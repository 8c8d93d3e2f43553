#include "watch/range_names.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/process_index.hpp"
#include "analysis/trace_index.hpp"
#include "reports/document/short_name.hpp"
#include "watch/pid.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_job_names = 6;
constexpr std::size_t most_names_told = 8;
constexpr std::size_t most_names_kept = 64;
// A range around so many whole jobs may be an epoch. One around fewer is a step of several batches.
constexpr std::size_t many_jobs = 10;

// Whether it waits for the GPU or exchanges data with the host before the next begins, as no layer of a pass
// does.
bool meets_the_host(const Analysis& analysis, const TimedJob& job, Time next) {
  return std::ranges::any_of(job.ops, [](const Op* op) { return exchanges_with_host(*op); }) ||
         std::ranges::any_of(
             analysis.processes().calls_of(job.thread.process, job.thread.number, {job.release, next}),
             [](const Call* call) { return is_sync(call->kind); });
}

// Absent unless some thread has two jobs.
std::optional<bool> do_most_meet_the_host(const Analysis& analysis, const JobSet& set) {
  std::map<ThreadKey, const TimedJob*> previous;
  std::size_t all = 0;
  std::size_t meeting = 0;
  for (const TimedJob& job : std::span(set.jobs).last(std::min(set.jobs.size(), 4 * many_jobs))) {
    const TimedJob* before = std::exchange(previous[job.thread], &job);
    if (before == nullptr) continue;
    ++all;
    meeting += meets_the_host(analysis, *before, job.release) ? 1 : 0;
  }
  return all == 0 ? std::nullopt : std::optional(meeting * 5 >= all * 4);
}

// Whether some overlap a watched job of their own thread, or most begin inside one of their process, as those
// of a backward pass do.
bool nest_with_watched(const Analysis& analysis, const JobSet& found) {
  std::map<ThreadKey, std::vector<Interval>> open;  // with no number, of the whole process
  for (const JobSet& set : analysis.jobs()) {
    for (const TimedJob& job : set.detected ? std::span<const TimedJob>() : std::span(set.jobs)) {
      open[job.thread].push_back({job.release, job.close});
      open[{job.thread.process}].push_back({job.release, job.close});
    }
  }
  std::map<ThreadKey, TimeSet> in_jobs;
  for (auto& [thread, times] : open) in_jobs.emplace(thread, std::move(times));
  std::size_t inside = 0;
  for (const TimedJob& job : found.jobs) {
    if (in_jobs[job.thread].length_in({job.release, job.close}) > Nanos{}) return true;
    inside += in_jobs[{job.thread.process}].contains(job.release) ? 1 : 0;
  }
  return inside * 2 >= found.jobs.size();
}

// Of a long job, a stretch shows only what is inside it.
bool lie_in_an_open_job(const WindowSnapshot& snapshot, const Trace& trace, const JobSet& found,
                        const JobNames& names) {
  return std::ranges::any_of(snapshot.processes, [&](const ProcessSnapshot& process) {
    const std::optional<OpenJob> open = process.is_alive() ? oldest_open_job(process, names) : std::nullopt;
    return open && std::ranges::any_of(found.jobs, [&](const TimedJob& job) {
             return pid_of(trace, job) == process.head.pid &&
                    job.release >= process.latest->written - open->open;
           });
  });
}

}  // namespace

RangeNames::RangeNames(Options options) : options_(std::move(options)) {
  if (options_.range) jobs_.insert(*options_.range);
}

const RangeNames::Known* RangeNames::known_of(const std::string& range) const {
  const auto found = known_.find(family_of(range));
  return found == known_.end() ? nullptr : &found->second;
}

RangeNames::Known* RangeNames::note(const std::string& family, Interval open) {
  if (known_.size() >= most_names_kept && !known_.contains(family)) return nullptr;
  Known& known = known_.try_emplace(family, open).first->second;
  known.first.end = std::min(known.first.end, open.end);
  if (open.end != Time::max())
    std::tie(known.last_close, known.closes) = std::pair(open.end, known.closes + 1);
  return &known;
}

void RangeNames::note_open_ranges(const ProcessSnapshot& process) {
  const Activity& latest = process.latest->chunk.activity;
  for (const RangeActivity& range : latest.open_ranges) {
    if (const std::string& name = latest.names.at(range.name); !is_library_range(name))
      note(family_of(name), {process.latest->on_host(range.start), Time::max()});
  }
}

// If there are too many, the one that has been unused for longest gives way.
bool RangeNames::add_job_name(const std::string& name) {
  if (job_name_of(name, jobs_) != nullptr) return false;
  if (jobs_.size() == most_job_names) {
    jobs_.erase(std::ranges::min_element(jobs_, {}, [&](const std::string& each) {
      const Known* known = known_of(each);
      return known == nullptr ? Time::min() : known->last_close;
    }));
  }
  jobs_.insert(name);
  return true;
}

// One range, such as that of loading a model, must not keep the loop after it from being watched.
bool RangeNames::gives_way_to_a_loop() const {
  return !options_.range && std::ranges::all_of(jobs_, [&](const std::string& each) {
    const Known* known = known_of(each);
    return known != nullptr && known->closes == 1;
  });
}

// `held` counts the jobs of each name in this opening of the outer range.
std::optional<Time> RangeNames::add_if_better(const std::string& name, Known& outer, Interval open,
                                              const std::map<std::string, std::size_t>& held) {
  outer.longest_around_jobs = std::max(outer.longest_around_jobs, open.length());
  const std::optional<Interval> before = std::exchange(outer.last_around_jobs, open);
  // The threshold is meant for ranges that can stay under it.
  if (!before || std::min(before->length(), open.length()) >
                     std::min(options_.hang_after / 2, options_.over.value_or(Nanos::max())))
    return std::nullopt;
  for (const auto& [inner, count] : held) {
    const Known* known = known_of(inner);
    const bool may_be_in_an_epoch = count == many_jobs && known != nullptr && known->meets_the_host;
    if (options_.over || !may_be_in_an_epoch) jobs_.erase(inner);
  }
  return add_job_name(name) ? std::optional(outer.first.start) : std::nullopt;
}

// A range closes after those inside it, so it comes after them.
std::optional<Time> RangeNames::add_range(ThreadId thread, const std::string& name, Interval open) {
  const std::string* job = job_name_of(name, jobs_);
  if (job == nullptr && is_library_range(name)) return std::nullopt;
  const std::string family = family_of(name);
  Known* known = note(family, open);
  if (options_.range) return std::nullopt;
  std::map<std::string, std::size_t> held;
  for (const auto& [inner, last] : last_jobs_[thread]) {
    if (job != nullptr && inner == *job) continue;
    for (const Interval each : last) {
      if (each.start >= open.start && each.end <= open.end) ++held[inner];
    }
  }
  if (job != nullptr) {
    std::deque<Interval>& last = last_jobs_[thread][*job];
    last.push_back(open);
    if (last.size() > many_jobs) last.pop_front();
  }
  if (held.empty() || known == nullptr) return std::nullopt;
  return add_if_better(job != nullptr ? std::string(*job) : family, *known, open, held);
}

std::optional<Time> RangeNames::read(const WindowSnapshot& snapshot, std::uint64_t last_chunk) {
  std::optional<Time> first;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number <= last_chunk) continue;
      const Activity& activity = kept->chunk.activity;
      for (const RangeActivity& range : activity.ranges) {
        if (const auto added = add_range({process.head.pid, range.thread}, activity.names.at(range.name),
                                         {kept->on_host(range.start), kept->on_host(range.end)}))
          first = std::min(first.value_or(*added), *added);
      }
    }
    if (process.latest) note_open_ranges(process);
  }
  for (auto& [thread, by_name] : last_jobs_) {
    std::erase_if(by_name, [&](const auto& each) {
      return !jobs_.contains(each.first) || each.second.back().end < snapshot.whole.start;
    });
  }
  std::erase_if(last_jobs_, [](const auto& each) { return each.second.empty(); });
  return first;
}

std::optional<Time> RangeNames::learn_from(const WindowSnapshot& snapshot, const Analysis& analysis) {
  if (options_.range || analysis.trace().ops.empty()) return std::nullopt;
  std::optional<std::string> name = jobs_.empty() ? analysis.jobs().overlapping_family() : std::nullopt;
  for (const JobSet& set : analysis.jobs()) {
    if (set.source == JobSet::Source::whole_trace) continue;
    const bool is_new = set.detected && job_name_of(set.name, jobs_) == nullptr &&
                        !lie_in_an_open_job(snapshot, analysis.trace(), set, jobs_) &&
                        !nest_with_watched(analysis, set);
    if (set.source == JobSet::Source::period) {
      if (!is_new || jobs_.empty() || !gives_way_to_a_loop()) continue;
      jobs_.clear();
      return Time::max();
    }
    if (is_new) name = set.name;
    if (const auto known = known_.find(family_of(set.name)); known != known_.end())
      known->second.meets_the_host =
          do_most_meet_the_host(analysis, set).value_or(known->second.meets_the_host);
  }
  if (!name || !add_job_name(*name)) return std::nullopt;
  const Known* known = known_of(*name);
  return known == nullptr ? Time::max() : known->first.start;
}

std::optional<Nanos> RangeNames::longest_around_jobs(const std::string& range) const {
  const Known* known = known_of(range);
  if (known == nullptr || !known->last_around_jobs) return std::nullopt;
  return known->longest_around_jobs;
}

bool RangeNames::first_opens_in(Interval when) const {
  return std::ranges::any_of(known_, [&](const auto& each) {
    return when.contains(each.second.first.start) && each.second.first.end > when.end;
  });
}

std::vector<std::string> RangeNames::others() const {
  std::vector<std::string> names;
  for (const auto& [name, known] : known_) {
    const bool is_job = std::ranges::count(jobs_, name, family_of) > 0;
    if (known.first.end != Time::max() && !is_job && names.size() < most_names_told)
      names.push_back(short_name(name));
  }
  return names;
}

}  // namespace gpuwait
