#include "watch/job_monitor.hpp"

#include <algorithm>

#include "analysis/path/job_graph.hpp"
#include "reports/answer/place_wording.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// By then, the records of all threads that worked on a job have come.
constexpr Nanos settling = 400ms;
// Before the first new job, for the job before it and the work that it may have waited behind.
constexpr Nanos least_lead = 50ms;
// A loop without ranges shows only in several of its iterations.
constexpr Nanos lead_without_ranges = 2s;

// The reason with most of a job's time, which is compute only if no wait has a third of it, and its place.
void name_cause(const Analysis& analysis, const TimedJob& job, std::span<const Segment> path, SeenJob& seen) {
  Reason most = Reason::compute;
  for (const auto& [reason, time] : seen.reasons) {
    if (reason != Reason::compute && time > seen.time / 3 && time > seen.cause_time)
      std::tie(most, seen.cause_time) = std::tie(reason, time);
  }
  if (seen.cause_time == Nanos{})
    std::tie(most, seen.cause_time) =
        *std::ranges::max_element(seen.reasons, {}, [](const auto& each) { return each.second; });
  std::map<Place, Nanos> places;
  for (const Segment& segment : path) {
    if (segment.reason != most) continue;
    Place place = place_of(analysis, job.thread, segment);
    place.innermost.reset();
    places[place] += segment.when.length();
  }
  const std::string where =
      place_text(analysis.trace(),
                 std::ranges::max_element(places, {}, [](const auto& each) { return each.second; })->first);
  seen.cause = std::string(name_of(most)) +
               (where.empty() ? "" : (most == Reason::contention ? " behind " : " in ") + where);
  const auto lost = analysis.trace().counters.find(counter::ops_without_times);
  if (most == Reason::unknown && lost != analysis.trace().counters.end() && lost->second > 0)
    seen.cause = "an op that outlasted --hang, and that the trace lacks";
}

// For a job of which only the range is known.
SeenJob with_cause(SeenJob job, const char* cause) {
  job.reasons[Reason::unknown] = job.cause_time = job.time;
  job.cause = cause;
  return job;
}

}  // namespace

// Absent if there is nothing to examine.
std::optional<Time> JobMonitor::start_of_news(const WindowSnapshot& snapshot, bool is_last) {
  std::optional<Time> from = first_waiting_;
  std::uint64_t last_chunk = last_chunk_;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      const Activity& activity = kept->chunk.activity;
      if (kept->number <= last_chunk_) continue;
      last_chunk = std::max(last_chunk, kept->number);
      for (const RangeActivity& range : activity.ranges) {
        if (const Time start = kept->on_host(range.start); start >= snapshot.whole.start)
          from = std::min(from.value_or(start), start);
      }
      if (!name_ && !activity.ops.empty())
        from = std::min(from.value_or(Time::max()), kept->on_host(activity.ops.front().start));
    }
  }
  last_chunk_ = last_chunk;
  unexamined_ += std::max(snapshot.whole.start - examined_until_, Nanos{});
  examined_until_ = std::max(snapshot.whole.end - (is_last ? Nanos{} : settling), Time{});
  if (open_iteration_ && (from || is_last)) from = std::min(from.value_or(Time::max()), *open_iteration_);
  if (!from) return from;
  const Nanos usual = thresholds_.of_all().usual;
  const bool knows_loop = name_ || usual > Nanos{};
  return *from -
         std::max(knows_loop ? least_lead : std::max(lead_without_ranges, *from - snapshot.whole.start),
                  (name_ ? 2 : 12) * usual);
}

void JobMonitor::rename(const std::optional<std::string>& name) {
  if (std::exchange(name_, name) == name) return;
  thresholds_ = {};
  told_until_.clear();
}

// The jobs keep their name until ranges around them repeat, or work goes on without them.
const JobSet* JobMonitor::choose_set(const Analysis& analysis) {
  const JobSet* named = nullptr;
  const JobSet* found = nullptr;
  for (const JobSet& set : analysis.jobs()) (set.detected ? found : named) = &set;
  if (named != nullptr || found == nullptr || found->source == JobSet::Source::whole_trace) return named;
  if (found->source == JobSet::Source::period) return name_ ? nullptr : found;
  rename(found->name);
  return found;
}

SeenJob JobMonitor::judged(Nanos time, const Thresholds::Threshold& threshold) const {
  const Nanos over = options_.over.value_or(threshold.over.value_or(Nanos::max()));
  return {.time = time,
          .usual = threshold.usual,
          .over = over,
          .is_slow = time > over,
          .name = name_.value_or("")};
}

void JobMonitor::explain(const Analysis& analysis, const JobSet& set,
                         const std::map<JobId, SeenJob*>& jobs) const {
  JobSet chosen{set.source, set.name};
  std::ranges::copy_if(set.jobs, std::back_inserter(chosen.jobs), [&](const TimedJob& job) {
    const auto seen = jobs.find(job.id);
    return seen != jobs.end() && (seen->second->is_slow || options_.wants_all_reasons);
  });
  for_each_job_graph(analysis, chosen, [&](const TimedJob& job, const JobGraph& graph) {
    SeenJob& seen = *jobs.at(job.id);
    const std::vector<Segment> path = path_of(job, graph);
    Nanos stalled{};
    seen.reasons.clear();
    seen.cause_time = {};
    for (const Segment& segment : path) {
      seen.reasons[segment.reason] += segment.when.length();
      if (segment.reason == Reason::profiler && !segment.goes_with_launch) stalled += segment.when.length();
    }
    seen.is_recordings_fault = seen.is_slow && seen.time - stalled <= seen.over;
    seen.is_slow = seen.is_slow && !seen.is_recordings_fault;
    // Without ranges, a server that sleeps until its next request looks like a slow iteration.
    if (set.source == JobSet::Source::period && !options_.over && seen.reasons.contains(Reason::blocked) &&
        seen.time - seen.reasons[Reason::blocked] <= seen.over)
      seen.is_slow = false;
    if (seen.is_slow) name_cause(analysis, job, path, seen);
  });
}

std::vector<SeenJob> JobMonitor::jobs_older_than(const WindowSnapshot& snapshot) const {
  std::vector<SeenJob> jobs;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      const Activity& activity = kept->chunk.activity;
      for (const RangeActivity& range :
           kept->number > last_chunk_ ? std::span(activity.ranges) : std::span<const RangeActivity>()) {
        if (kept->on_host(range.start) >= snapshot.whole.start ||
            !is_named(activity.names.at(range.name), name_))
          continue;
        jobs.push_back(with_cause(judged(range.end - range.start, thresholds_.of(process.head.pid)),
                                  "a reason that lies before the window"));
        jobs.back().is_cut = true;
      }
    }
  }
  return jobs;
}

std::vector<SeenJob> JobMonitor::examine(const WindowSnapshot& snapshot, bool is_last) {
  std::vector<SeenJob> jobs = jobs_older_than(snapshot);
  if (const auto outer = names_.add(snapshot, last_chunk_, name_); outer && !options_.range) {
    rename(outer->name);
    first_waiting_ = outer->first;
  }
  const std::optional<Time> from = start_of_news(snapshot, is_last);
  first_waiting_.reset();
  if (from) std::ranges::move(jobs_in(snapshot, *from, is_last), std::back_inserter(jobs));
  std::set<Thresholds::Pid> pids;
  for (const ProcessSnapshot& process : snapshot.processes) pids.insert(process.head.pid);
  thresholds_.keep_only(pids);
  std::erase_if(told_until_, [&](const auto& each) { return each.second < snapshot.whole.start; });
  has_seen_jobs_ = has_seen_jobs_ || !jobs.empty();
  return jobs;
}

// Those of the set that have settled and have not been told, in the order of their close.
std::vector<const TimedJob*> JobMonitor::new_jobs(const Trace& trace, const JobSet& set, bool is_last) {
  std::vector<const TimedJob*> jobs;
  std::map<ThreadKey, const TimedJob*> last_of_thread;
  jobs.reserve(set.jobs.size());
  for (const TimedJob& job : set.jobs) jobs.push_back(last_of_thread[job.thread] = &job);
  std::ranges::stable_sort(jobs, {}, &TimedJob::close);
  open_iteration_.reset();
  std::vector<const TimedJob*> fresh;
  for (const TimedJob* job : jobs) {
    Time& told = told_until_
                     .try_emplace({trace.processes[job->thread.process].pid.value_or(0), job->thread.number},
                                  Time::min())
                     .first->second;
    if (job->close <= told) continue;
    const bool is_open =
        set.source == JobSet::Source::period && !is_last && last_of_thread[job->thread] == job;
    if (is_open || std::max(job->close, job->time.end) > examined_until_) {
      std::optional<Time>& waiting = is_open ? open_iteration_ : first_waiting_;
      waiting = std::min(waiting.value_or(job->release), job->release);
      continue;
    }
    // Clocks are matched anew in each snapshot, so one job's times differ a little between two.
    told = job->close + std::min<Nanos>((job->close - job->release) / 2, job->whole ? 5us : 1us);
    if (!job->is_start_up) fresh.push_back(job);
  }
  return fresh;
}

std::vector<SeenJob> JobMonitor::jobs_in(const WindowSnapshot& snapshot, Time from, bool is_last) {
  const std::vector<std::string> ranges = name_ ? std::vector{*name_} : std::vector<std::string>();
  const auto analyse = [&](bool with_native_stacks) {
    return std::make_unique<Analysis>(
        snapshot.trace(from, control_, samples_({from, snapshot.whole.end}, with_native_stacks)), ranges,
        options_.range ? Analysis::Detect::without_ranges : Analysis::Detect::always);
  };
  std::unique_ptr<Analysis> analysis = analyse(had_slow_job_);
  const JobSet* set = analysis->trace().ops.empty() ? nullptr : choose_set(*analysis);
  if (set == nullptr) return {};
  const std::vector<const TimedJob*> jobs = new_jobs(analysis->trace(), *set, is_last);
  const auto process_of = [&](const TimedJob* job) -> const Process& {
    return analysis->trace().processes[job->thread.process];
  };
  const auto time_of = [](const TimedJob* job) {
    return job->whole ? job->job_time() : job->close - job->release;
  };
  for (const TimedJob* job : jobs) thresholds_.add(process_of(job).pid.value_or(0), time_of(job));

  std::vector<SeenJob> seen;
  seen.reserve(jobs.size());
  std::map<JobId, SeenJob*> by_id;
  std::map<ProcessId, Thresholds::Threshold> thresholds;
  for (const TimedJob* job : jobs) {
    const auto [threshold, is_new] = thresholds.try_emplace(job->thread.process);
    if (is_new) threshold->second = thresholds_.of(process_of(job).pid.value_or(0));
    SeenJob& added = seen.emplace_back(judged(time_of(job), threshold->second));
    if (snapshot.processes.size() > 1) added.process = process_of(job).name;
    if (!job->whole) added = with_cause(added, "a reason that the overlapping ranges of its thread hide");
    by_id[job->id] = &added;
  }

  if (options_.wants_all_reasons || std::ranges::any_of(seen, &SeenJob::is_slow))
    explain(*analysis, *set, by_id);

  // Naming a native program's stacks is costly, so it is left until a job is slow by its own fault. A second
  // analysis costs more still, so while slow jobs keep coming the first has the stacks. The jobs come out the
  // same.
  std::erase_if(by_id, [](const auto& each) { return !each.second->is_slow; });
  had_slow_job_ = !by_id.empty();
  if (by_id.empty() || !analysis->trace().stacks.empty() || analysis->trace().samples.empty()) return seen;
  const auto place = set - &*analysis->jobs().begin();
  const auto count = analysis->jobs().count_jobs();
  analysis.reset();
  analysis = analyse(true);
  if (analysis->jobs().count_jobs() == count) explain(*analysis, analysis->jobs().begin()[place], by_id);
  return seen;
}

}  // namespace gpuwait
