#include "watch/job_monitor.hpp"

#include <algorithm>

#include "trace/mid_run.hpp"
#include "watch/thread_doings.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

// By then, the records of all threads that worked on a job have come.
constexpr Nanos settling = 400ms;
// A loop without ranges shows only in several of its iterations.
constexpr Nanos lead_without_ranges = 2s;
constexpr Nanos time_for_all_to_start = 30s;

// For a job of which only the range is known.
SeenJob with_cause(SeenJob job, const char* cause) {
  job.reasons[Reason::unknown] = job.time;
  job.cause = {.text = cause, .time = job.time};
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

// The wait for a batch is a part of the next job, and counts from the end of the job before. So for a thread
// that has been in a data loader, the analysis has to begin with that earlier job.
Time JobMonitor::before_input(const WindowSnapshot& snapshot, Time from) const {
  const auto is_left_out = [&](const auto& told) { return told.second.start < from; };
  if (std::ranges::none_of(last_told_, is_left_out)) return from;
  const Interval since{from, snapshot.whole.end};
  Time first = from;
  for (const ThreadDoing& doing : what_threads_do(snapshot, samples_(since, false), since)) {
    const auto told = last_told_.find({doing.pid, doing.thread});
    if (told != last_told_.end() && doing.marks.contains(Reason::input))
      first = std::min(first, told->second.start - least_lead);
  }
  return first;
}

// A trace leaves out a process that has no op in it. So for a slow job that came after its process's last GPU
// work, such as a request that timed out on the host, the analysis has to begin with that work.
Time JobMonitor::before_last_work(const WindowSnapshot& snapshot, Time from) const {
  Time first = from;
  for (const ProcessSnapshot& process : snapshot.processes) {
    const auto work =
        std::ranges::find_if(process.chunks.rbegin(), process.chunks.rend(), &KeptChunk::has_ops);
    if (work == process.chunks.rend() || (*work)->earliest >= from) continue;
    const Thresholds::Threshold threshold = thresholds_.of(process.head.pid);
    for (const auto& kept : std::span(work.base() - 1, process.chunks.end())) {
      const Activity& activity = kept->chunk.activity;
      const auto is_slow_job = [&](const RangeActivity& range) {
        return kept->on_host(range.start) >= from && judged(range.end - range.start, threshold).is_slow &&
               is_named(activity.names.at(range.name), name_);
      };
      if (std::ranges::any_of(activity.ranges, is_slow_job)) first = std::min(first, (*work)->earliest);
    }
  }
  return first;
}

void JobMonitor::begin_anew() {
  thresholds_ = {};
  ++series_;
  first_job_.reset();
}

void JobMonitor::rename(const std::optional<std::string>& name) {
  if (std::exchange(name_, name) == name) return;
  begin_anew();
  last_told_.clear();
  started_.clear();
  loops_.keep_only({});
}

// The first job of a worker that joins a running server is a slow request like any other.
bool JobMonitor::is_start_up(Pid pid, const TimedJob& job) {
  if (!first_job_) first_job_ = job.release;
  if (!job.is_start_up || job.release > *first_job_ + time_for_all_to_start) started_.insert(pid);
  return !started_.contains(pid);
}

// The jobs keep their name until ranges around them repeat, or work goes on without them.
const JobSet* JobMonitor::choose_set(const WindowSnapshot& snapshot, const Analysis& analysis) {
  const JobSet* named = nullptr;
  const JobSet* found = nullptr;
  for (const JobSet& set : analysis.jobs()) (set.detected ? found : named) = &set;
  if (named != nullptr || found == nullptr || found->source == JobSet::Source::whole_trace) return named;
  if (found->source == JobSet::Source::period) return name_ ? nullptr : found;
  // Of a long job, a stretch shows only the ranges inside it.
  const auto is_in_job = [&](const ProcessSnapshot& process) { return has_open_job(process, name_); };
  if (std::ranges::any_of(snapshot.processes, is_in_job)) return nullptr;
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

Examination JobMonitor::examine(std::shared_ptr<const WindowSnapshot> snapshot, bool is_last,
                                bool with_native_stacks) {
  Examination found{.snapshot = snapshot, .jobs = jobs_older_than(*snapshot)};
  if (const auto outer = names_.add(*snapshot, last_chunk_, name_, *control_.hang_after / 2);
      outer && !options_.range) {
    rename(outer->name);
    first_waiting_ = outer->first;
  }
  const std::optional<Time> from = start_of_news(*snapshot, is_last);
  first_waiting_.reset();
  if (from) {
    found.from = std::min(before_input(*snapshot, *from), before_last_work(*snapshot, *from));
    found.analysis = analyser_of(snapshot)(found.from, with_native_stacks);
    if (const auto overlapping = name_ ? std::nullopt : overlapping_ranges(*found.analysis)) {
      rename(overlapping);
      found.analysis = analyser_of(snapshot)(found.from, with_native_stacks);
    }
    add_jobs(found, is_last);
  }
  found.series = series_;
  const std::set<Pid> pids = pids_in(*snapshot);
  thresholds_.keep_only(pids);
  loops_.keep_only(pids);
  std::erase_if(started_, [&](Pid pid) { return !pids.contains(pid); });
  std::erase_if(last_told_, [&](const auto& each) { return each.second.end < snapshot->whole.start; });
  has_seen_jobs_ = has_seen_jobs_ || !found.jobs.empty();
  found.analyse = analyser_of(std::move(snapshot));
  return found;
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
    Interval& told =
        last_told_.try_emplace({pid_of(trace, *job), job->thread.number}, Interval{Time::min(), Time::min()})
            .first->second;
    if (job->close <= told.end) continue;
    const bool is_open =
        set.source == JobSet::Source::period && !is_last && last_of_thread[job->thread] == job;
    if (is_open || std::max(job->close, job->time.end) > examined_until_) {
      std::optional<Time>& waiting = is_open ? open_iteration_ : first_waiting_;
      waiting = std::min(waiting.value_or(job->release), job->release);
      continue;
    }
    // Clocks are matched anew in each snapshot, so one job's times differ a little between two.
    told = {job->release,
            job->close + std::min<Nanos>((job->close - job->release) / 2, job->whole ? 5us : 1us)};
    // What follows a server's warm-up is the wait for its first request, and no iteration.
    if (name_ ||
        (loops_.of(pid_of(trace, *job)) != nullptr && !names_.first_opens_in({job->release, job->close})))
      fresh.push_back(job);
  }
  return fresh;
}

// It takes the ranges that are the jobs now.
decltype(Examination::analyse) JobMonitor::analyser_of(std::shared_ptr<const WindowSnapshot> snapshot) const {
  return [this, snapshot = std::move(snapshot),
          ranges = name_ ? std::vector{*name_} : std::vector<std::string>()](Time from,
                                                                             bool with_native_stacks) {
    Trace trace = snapshot->trace(from, control_, samples_({from, snapshot->whole.end}, with_native_stacks));
    trace.provenance.evidence.erase(begins_in_mid_run);  // is_start_up() knows better
    return std::make_unique<Analysis>(
        std::move(trace), ranges,
        options_.range ? Analysis::Detect::without_ranges : Analysis::Detect::always);
  };
}

void JobMonitor::add_jobs(Examination& found, bool is_last) {
  const Trace& trace = found.analysis->trace();
  found.set = trace.ops.empty() ? nullptr : choose_set(*found.snapshot, *found.analysis);
  if (found.set == nullptr) return;
  if (name_ && !options_.range) names_.learn_from(*found.analysis, *found.set);
  for (const Pid pid : loops_.follow(trace, *found.set)) {
    if (!name_ && started_.erase(pid) > 0) begin_anew();
  }
  const auto time_of = [](const TimedJob* job) {
    return job->whole ? job->job_time() : job->close - job->release;
  };
  std::vector<const TimedJob*> jobs;
  for (const TimedJob* job : new_jobs(trace, *found.set, is_last)) {
    if (is_start_up(pid_of(trace, *job), *job)) {
      found.jobs.push_back(
          {.when = job->time, .time = time_of(job), .is_start_up = true, .name = name_.value_or("")});
      continue;
    }
    jobs.push_back(job);
    thresholds_.add(pid_of(trace, *job), time_of(job));
  }

  std::map<Pid, Thresholds::Threshold> thresholds;
  for (const TimedJob* job : jobs) {
    const auto [threshold, is_new] = thresholds.try_emplace(pid_of(trace, *job));
    if (is_new) threshold->second = thresholds_.of(threshold->first);
    found.timed.emplace_back(job, found.jobs.size());
    SeenJob& added = found.jobs.emplace_back(judged(time_of(job), threshold->second));
    added.when = job->time;
    if (found.snapshot->processes.size() > 1) added.process = trace.processes[job->thread.process].name;
    if (!job->whole)
      added = with_cause(added, "an unknown reason, such as an await, while its thread served other jobs");
  }
}

}  // namespace gpuwait
