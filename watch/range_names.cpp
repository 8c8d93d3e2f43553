#include "watch/range_names.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "reports/document/short_name.hpp"
#include "watch/job_candidates.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_names_told = 8;
constexpr std::size_t most_names_kept = 256;
constexpr int iterations_to_show_a_loop = 8;
constexpr Nanos pause_of_ranges = std::chrono::seconds(1);
// An analysis matches the clocks anew, so its times differ a little from those of the chunks.
constexpr Nanos clock_slack = std::chrono::milliseconds(1);

void take_earlier(std::optional<Time>& first, std::optional<Time> other) {
  if (other) first = std::min(first.value_or(*other), *other);
}

// When the oldest open job of each thread began, and under no number of each process. Of a long job, a
// stretch shows only what is inside it.
std::map<PidAndThread, Time> open_jobs_in(const WindowSnapshot& snapshot, const JobNames& names) {
  std::map<PidAndThread, Time> since;
  for (const ProcessSnapshot& process : snapshot.processes) {
    if (!process.is_alive()) continue;
    for (const OpenJob& job : open_jobs_of(process, names)) {
      const Time start = process.latest->written - job.open;
      for (const PidAndThread& key : {PidAndThread{process.head.pid, job.thread}, {process.head.pid, {}}}) {
        Time& first = since.try_emplace(key, start).first->second;
        first = std::min(first, start);
      }
    }
  }
  return since;
}

std::int64_t iterations_in(const JobSet& loop, Interval when) {
  return std::ranges::count_if(loop.jobs, [&](const TimedJob& job) { return when.contains(job.close); });
}

bool is_in_open_job(const std::map<PidAndThread, Time>& open_jobs, PidAndThread thread, Time start) {
  const auto since = open_jobs.find(thread);
  return since != open_jobs.end() && start + clock_slack >= since->second;
}

}  // namespace

const RangeNames::Known* RangeNames::known_of(const std::string& range) const {
  const auto found = known_.find(family_of(range));
  return found == known_.end() ? nullptr : &found->second;
}

// The threshold is meant for ranges that can stay under it.
Nanos RangeNames::longest_job() const {
  return std::min(options_.hang_after / 2, options_.over.value_or(Nanos::max()));
}

RangeNames::Known& RangeNames::note(const std::string& name, Interval open) {
  const std::string family = family_of(name);
  if (known_.size() >= most_names_kept && !known_.contains(family)) {
    known_.erase(std::ranges::min_element(known_, {}, [&](const auto& each) {
      return std::tuple(jobs_.contains(each.second.name), each.second.closes != 1, each.second.last_close);
    }));
  }
  Known& known = known_.try_emplace(family, name, open).first->second;
  if (known.name != name && known.name != family) {
    if (options_.ranges.empty() && jobs_.erase(known.name) > 0) jobs_.insert(family);
    known.name = family;
  }
  known.first.end = std::min(known.first.end, open.end);
  known.last_open = std::max(known.last_open, open.start);
  if (open.end == Time::max()) return known;
  known.close_before_last = std::exchange(known.last_close, open.end);
  ++known.closes;
  return known;
}

void RangeNames::note_open_ranges(const ProcessSnapshot& process) {
  const Activity& latest = process.latest->chunk.activity;
  for (const RangeActivity& range : latest.open_ranges) {
    if (const std::string& name = latest.names.at(range.name); !is_library_range(name))
      note(name, {process.latest->on_host(range.start), Time::max()});
  }
}

// If there are too many, one that has left the window gives way.
std::optional<Time> RangeNames::add_job_name(Known& known) {
  if (jobs_.contains(known.name)) return std::nullopt;
  if (jobs_.size() == most_job_names) {
    const auto last_close = [&](const std::string& each) { return known_.at(family_of(each)).last_close; };
    const auto idlest = std::ranges::min_element(jobs_, {}, last_close);
    if (last_close(*idlest) >= window_start_) return std::nullopt;
    jobs_.erase(idlest);
  }
  jobs_.insert(known.name);
  known.like_requests = 0;
  if (loop_begins_ >= known.first.end) known.closes_when_chosen = known.closes;
  return known.first.start;
}

// One range, such as that of loading a model, must not keep the loop after it from being watched. Nor must a
// few that are over, such as those of an evaluation.
bool RangeNames::gives_way_to_a_loop() const {
  return options_.ranges.empty() && std::ranges::all_of(jobs_, [&](const std::string& each) {
           const Known* known = known_of(each);
           if (known == nullptr) return false;
           const bool is_over =
               known->last_open <= known->last_close && now_ - known->last_close > pause_of_ranges;
           return known->closes == 1 ||
                  (is_over && known->closes - known->closes_when_chosen < iterations_to_show_a_loop);
         });
}

// A server's few requests give way neither to another thread's loop nor to one that only keeps the GPU warm.
bool RangeNames::give_way_to(const Trace& trace, const JobSet& loop) {
  if (jobs_.empty() || !gives_way_to_a_loop()) return false;
  Time last_close;
  for (const std::string& name : jobs_) {
    const Known& known = *known_of(name);
    Nanos busy{};
    Nanos all{};
    for (const TimedJob& job : loop.jobs) {
      if (PidAndThread{pid_of(trace, job), job.thread.number} != known.thread ||
          job.release < known.last_close)
        continue;
      all += job.job_time();
      for (const Op* op : job.ops) busy += op->ran.length();
    }
    if (known.closes > 1 && busy * 10 <= all) return false;
    last_close = std::max(last_close, known.last_close);
  }
  loop_begins_ = last_close;
  jobs_.clear();
  return true;
}

// `held` counts the jobs of each name in this opening of the outer range.
std::optional<Time> RangeNames::add_if_better(Known& outer, Interval open,
                                              const std::map<std::string, std::size_t>& held) {
  outer.longest_around_jobs = std::max(outer.longest_around_jobs, open.length());
  // Several ranks that are in one epoch have not repeated it.
  if (outer.last_around_jobs && outer.last_around_jobs->overlaps(open)) return std::nullopt;
  const std::optional<Interval> before = std::exchange(outer.last_around_jobs, open);
  if (!before || std::min(before->length(), open.length()) > longest_job()) return std::nullopt;
  for (const auto& [inner, count] : held) {
    Known& known = known_.at(family_of(inner));
    const bool may_be_in_an_epoch = !options_.over && count == many_jobs && known.meets_the_host;
    if (may_be_in_an_epoch || known.stands_alone) continue;
    jobs_.erase(inner);
    known.was_replaced = true;
  }
  return add_job_name(outer);
}

// A range closes after those inside it, so it comes after them.
std::optional<Time> RangeNames::add_range(PidAndThread id, const std::string& name, Interval open) {
  Thread& thread = threads_[id];
  if (is_library_range(name) && job_name_of(name, jobs_) == nullptr) return std::nullopt;
  Known& known = note(name, open);
  known.thread = id;
  if (!options_.ranges.empty()) return std::nullopt;
  thread.last_close = std::max(thread.last_close, open.end);
  std::map<std::string, std::size_t> held;
  for (const auto& [inner, last] : thread.last_jobs) {
    if (inner == known.name || !jobs_.contains(inner)) continue;
    for (const Interval each : last) {
      if (each.start >= open.start && each.end <= open.end) ++held[inner];
    }
  }
  if (jobs_.contains(known.name)) {
    std::deque<Interval>& last = thread.last_jobs[known.name];
    last.push_back(open);
    if (last.size() > many_jobs) last.pop_front();
    if (open.start < window_start_) thread.new_after = open.end;
  }
  return held.empty() ? std::nullopt : add_if_better(known, open, held);
}

std::optional<Time> RangeNames::read(const WindowSnapshot& snapshot, std::uint64_t last_chunk) {
  window_start_ = snapshot.whole.start;
  now_ = snapshot.whole.end;
  std::erase_if(threads_, [&](const auto& each) { return each.second.last_close < window_start_; });
  for (auto& [id, thread] : threads_) {
    thread.new_after = thread.last_close;
    std::erase_if(thread.last_jobs, [&](const auto& each) { return !jobs_.contains(each.first); });
  }
  std::optional<Time> first;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number <= last_chunk) continue;
      const Activity& activity = kept->chunk.activity;
      for (const RangeActivity& range : activity.ranges) {
        take_earlier(first, add_range({process.head.pid, range.thread}, activity.names.at(range.name),
                                      {kept->on_host(range.start), kept->on_host(range.end)}));
      }
    }
    if (process.latest) note_open_ranges(process);
  }
  return first;
}

// Those that have closed since the last examination, are not watched, and may lie in no job.
std::vector<const Range*> RangeNames::new_candidates(const std::map<PidAndThread, Time>& open_jobs,
                                                     const Trace& trace) const {
  std::map<NameId, bool> is_unwatched;
  std::vector<const Range*> ranges;
  for (const Range& range : trace.ranges) {
    const Pid pid = pid_of(trace, range.process);
    const auto thread = threads_.find({pid, range.thread});
    if (thread == threads_.end() || range.open.end <= thread->second.new_after + clock_slack ||
        range.open.length() > longest_job() || is_in_open_job(open_jobs, thread->first, range.open.start))
      continue;
    const auto [unwatched, is_new] = is_unwatched.try_emplace(range.name);
    if (const Known* known = is_new ? known_of(trace.names[range.name]) : nullptr)
      unwatched->second = !jobs_.contains(known->name);
    if (unwatched->second) ranges.push_back(&range);
  }
  return ranges;
}

// A range that the loop goes on without is only an interlude, as an evaluation is.
void RangeNames::forget_requests_beside(const JobSet& loop) {
  for (auto& [family, known] : known_) {
    const Time reopened = known.last_open > known.last_close ? known.last_open : Time::max();
    if (iterations_in(loop, {known.last_close + clock_slack, reopened}) > 0) known.like_requests = 0;
  }
}

// A server's endpoints, of which none need have most of the GPU work.
std::optional<Time> RangeNames::add_requests(const std::map<PidAndThread, Time>& open_jobs,
                                             const Analysis& analysis) {
  std::vector<const Range*> ranges = new_candidates(open_jobs, analysis.trace());
  const bool may_be_a_loop = gives_way_to_a_loop();
  std::vector<const Range*> requests = requests_among(analysis, ranges, may_be_a_loop);
  const auto loop = std::ranges::find(analysis.jobs(), JobSet::Source::period, &JobSet::source);
  const bool has_loop = may_be_a_loop && loop != analysis.jobs().end();
  if (has_loop && requests.empty()) forget_requests_beside(*loop);
  if (!options_.over)
    std::ranges::copy(steps_in_epochs(analysis, std::move(ranges), requests), std::back_inserter(requests));
  std::optional<Time> first;
  for (const Range* range : requests) {
    Known& known = known_.at(family_of(analysis.trace().names[range->name]));
    if (jobs_.contains(known.name)) continue;
    if (has_loop && iterations_in(*loop, {known.close_before_last + clock_slack, range->open.start}) >= 3)
      known.like_requests = 0;
    // One around several iterations, as a request is around its tokens, is no phase of the loop.
    const bool may_be_a_phase = may_be_a_loop && (!has_loop || iterations_in(*loop, range->open) < 3);
    if (++known.like_requests < (may_be_a_phase ? iterations_to_show_a_loop : 2)) continue;
    known.stands_alone = known.was_replaced;
    known.meets_the_host = true;
    take_earlier(first, add_job_name(known));
  }
  return first;
}

std::optional<Time> RangeNames::learn_from(const WindowSnapshot& snapshot, const Analysis& analysis) {
  if (!options_.ranges.empty() || analysis.trace().ops.empty()) return std::nullopt;
  const std::map<PidAndThread, Time> open_jobs = open_jobs_in(snapshot, jobs_);
  const auto lies_in_open_job = [&](const TimedJob& job) {
    return is_in_open_job(open_jobs, {pid_of(analysis.trace(), job), {}}, job.release);
  };
  std::optional<std::string> name = jobs_.empty() ? analysis.jobs().overlapping_family() : std::nullopt;
  const JobSet* new_loop = nullptr;
  for (const JobSet& set : analysis.jobs()) {
    if (set.source == JobSet::Source::whole_trace) continue;
    const bool is_new = set.detected && job_name_of(set.name, jobs_) == nullptr &&
                        std::ranges::none_of(set.jobs, lies_in_open_job) && !nest_with_watched(analysis, set);
    if (set.source == JobSet::Source::period) {
      new_loop = is_new ? &set : nullptr;
      continue;
    }
    if (is_new) name = set.name;
    if (const auto known = known_.find(family_of(set.name)); known != known_.end())
      known->second.meets_the_host =
          do_most_meet_the_host(analysis, set).value_or(known->second.meets_the_host);
  }
  if (const auto known = name ? known_.find(family_of(*name)) : known_.end(); known != known_.end())
    return add_job_name(known->second);
  if (const std::optional<Time> first = add_requests(open_jobs, analysis)) return first;
  if (new_loop == nullptr || !give_way_to(analysis.trace(), *new_loop)) return std::nullopt;
  return Time::max();
}

bool RangeNames::is_rare(const std::string& range) const {
  constexpr std::int64_t enough_closes = 100;
  const Known* known = known_of(range);
  return options_.ranges.empty() && known != nullptr && known->closes < enough_closes;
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
  for (const auto& [family, known] : known_) {
    const bool is_job = std::ranges::count(jobs_, family, family_of) > 0;
    if (known.first.end != Time::max() && !is_job && names.size() < most_names_told)
      names.push_back(short_name(known.name));
  }
  return names;
}

}  // namespace gpuwait
