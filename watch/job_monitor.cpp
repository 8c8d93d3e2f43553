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

// For a job of which only the range is known.
SeenJob with_cause(SeenJob job, const char* cause) {
  job.reasons[Reason::unknown] = job.time;
  job.cause = {.text = cause, .time = job.time};
  return job;
}

}  // namespace

JobMonitor::JobMonitor(const RangeNames::Options& options, const SpoolControl& control, Samples samples)
    : options_(options), control_(control), samples_(std::move(samples)), names_(options) {
  follow_names();
}

// The series of a name that is given up stays while its jobs are in the window, so that none is counted twice
// if it is chosen again.
void JobMonitor::follow_names() {
  const JobNames names = names_.jobs().empty() ? JobNames{""} : names_.jobs();
  for (const std::string& name : std::exchange(followed_, names)) {
    if (names.contains(name)) continue;
    loops_.keep_only({});
    if (const std::string* family = job_name_of(name, names_.jobs()); family != nullptr) {
      auto pooled = series_.extract(name);
      pooled.mapped().rename(pooled.key() = *family);
      series_.insert(std::move(pooled));
    }
  }
  std::erase_if(series_, [&](const auto& each) {
    return !names.contains(each.first) && (each.first.empty() || each.second.last_taken().empty());
  });
  for (const std::string& name : names) series_.try_emplace(name, ++numbers_, name, options_.over);
}

const JobSeries* JobMonitor::series_of(const Activity& activity, const RangeActivity& range) const {
  const std::string* name = job_name_of(activity.names.at(range.name), names_.jobs());
  return name == nullptr ? nullptr : &series_.at(*name);
}

// When the first of them began, of each series, and under null of those that may turn out to be jobs.
std::map<const JobSeries*, Time> JobMonitor::first_new_records(const WindowSnapshot& snapshot) const {
  std::map<const JobSeries*, Time> firsts;
  const auto add = [&](const JobSeries* series, Time start) {
    Time& first = firsts.try_emplace(series, start).first->second;
    first = std::min(first, start);
  };
  const JobSeries* loop = names_.jobs().empty() ? &series_.begin()->second : nullptr;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number <= last_chunk_) continue;
      const Activity& activity = kept->chunk.activity;
      for (const RangeActivity& range : activity.ranges) {
        if (const Time start = kept->on_host(range.start); start >= snapshot.whole.start)
          add(loop != nullptr ? loop : series_of(activity, range), start);
      }
      if (!kept->has_ops() || !names_.gives_way_to_a_loop()) continue;
      add(loop,
          kept->on_host(activity.ops.front().start) - (loop == nullptr ? lead_without_ranges : Nanos{}));
    }
  }
  return firsts;
}

// Absent if there is nothing to examine. `new_name` is when the ranges of a name that has been added began.
std::optional<Time> JobMonitor::start_of_news(const WindowSnapshot& snapshot, std::optional<Time> new_name,
                                              bool is_last) {
  std::vector<const JobSeries*> with_news;
  std::map<const JobSeries*, Time> firsts = first_new_records(snapshot);
  Time from = new_name.value_or(Time::max());
  if (const auto others = firsts.find(nullptr); others != firsts.end()) from = std::min(from, others->second);
  if (from != Time::max()) from -= least_lead;
  for (auto& [name, series] : series_) {
    Time first = std::min(firsts.try_emplace(&series, Time::max()).first->second,
                          series.first_waiting().value_or(Time::max()));
    if (first != Time::max() || is_last)
      first = std::min(first, series.open_iteration().value_or(Time::max()));
    if (first == Time::max()) continue;
    with_news.push_back(&series);
    const Nanos usual = series.usual();
    const Nanos lead = name.empty() && usual == Nanos{}
                           ? std::max(lead_without_ranges, first - snapshot.whole.start)
                           : std::max(least_lead, (name.empty() ? 12 : 2) * usual);
    from = std::min(from, first - lead);
  }
  return from == Time::max() ? std::nullopt : std::optional(before_input(snapshot, with_news, from));
}

// The wait for a batch is a part of the next job, and counts from the end of the job before. So for a thread
// that has been in a data loader, the analysis has to begin with that earlier job of the same name.
Time JobMonitor::before_input(const WindowSnapshot& snapshot, std::span<const JobSeries* const> with_news,
                              Time from) const {
  std::map<PidAndThread, Time> releases;
  for (const JobSeries* series : with_news) {
    for (const auto& [thread, job] : series->last_taken()) {
      Time& release = releases.try_emplace(thread, job.start).first->second;
      release = std::min(release, job.start);
    }
  }
  std::erase_if(releases, [&](const auto& each) { return each.second >= from; });
  if (releases.empty()) return from;
  const Interval since{from, snapshot.whole.end};
  Time first = from;
  for (const ThreadDoing& doing : what_threads_do(snapshot, samples_(since, false), since)) {
    const auto release = releases.find({doing.pid, doing.thread});
    if (release != releases.end() && doing.marks.contains(Reason::input))
      first = std::min(first, release->second - least_lead);
  }
  return first;
}

std::vector<SeenJob> JobMonitor::jobs_older_than(const WindowSnapshot& snapshot) const {
  std::vector<SeenJob> jobs;
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      const Activity& activity = kept->chunk.activity;
      for (const RangeActivity& range :
           kept->number > last_chunk_ ? std::span(activity.ranges) : std::span<const RangeActivity>()) {
        const JobSeries* series =
            kept->on_host(range.start) < snapshot.whole.start ? series_of(activity, range) : nullptr;
        if (series == nullptr) continue;
        jobs.push_back(with_cause(series->judged(process.head.pid, range.end - range.start),
                                  "a reason that lies before the window"));
        jobs.back().is_cut = true;
      }
    }
  }
  return jobs;
}

void JobMonitor::count_ops(const Examination& found) {
  if (!first_job_ && !found.jobs.empty()) first_job_ = found.jobs.front().when.start;
  if (!first_job_) return;
  for (const ProcessSnapshot& process : found.snapshot->processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number > counted_chunk_ && kept->has_ops() &&
          kept->on_host(kept->chunk.activity.ops.front().start) >= *first_job_)
        ops_ += std::ssize(kept->chunk.activity.ops);
    }
  }
  counted_chunk_ = last_chunk_;
}

double JobMonitor::share_in_no_job() const {
  return ops_ <= ops_in_jobs_ ? 0 : 1 - (static_cast<double>(ops_in_jobs_) / static_cast<double>(ops_));
}

Examination JobMonitor::examine(std::shared_ptr<const WindowSnapshot> snapshot, bool is_last,
                                bool with_native_stacks) {
  Examination found{.snapshot = snapshot, .jobs = jobs_older_than(*snapshot)};
  const std::optional<Time> outer = names_.read(*snapshot, last_chunk_);
  follow_names();
  const std::optional<Time> from = start_of_news(*snapshot, outer, is_last);
  for (const ProcessSnapshot& process : snapshot->processes)
    last_chunk_ = std::max(last_chunk_, process.chunks.empty() ? 0 : process.chunks.back()->number);
  unexamined_ += std::max(snapshot->whole.start - examined_until_, Nanos{});
  examined_until_ = std::max(snapshot->whole.end - (is_last ? Nanos{} : settling), Time{});
  if (from) {
    found.from = *from;
    found.analysis = analyser_of(snapshot)(found.from, with_native_stacks);
    if (const std::optional<Time> first = names_.learn_from(*snapshot, *found.analysis)) {
      follow_names();
      found.from = std::min(found.from, *first - least_lead);
      found.analysis = analyser_of(snapshot)(found.from, with_native_stacks);
    }
    for (const JobSet& set : found.analysis->jobs()) {
      if (names_.jobs().empty() ? set.source == JobSet::Source::period : !set.detected)
        add_jobs(found, set, is_last);
    }
  }
  const std::set<Pid> pids = pids_in(*snapshot);
  loops_.keep_only(pids);
  for (auto& [name, series] : series_) {
    series.keep_only(pids, snapshot->whole.start);
    found.series.insert(series.number());
  }
  count_ops(found);
  found.analyse = analyser_of(std::move(snapshot));
  return found;
}

// It takes the ranges that are the jobs now.
decltype(Examination::analyse) JobMonitor::analyser_of(std::shared_ptr<const WindowSnapshot> snapshot) const {
  return [this, snapshot = std::move(snapshot),
          ranges = std::vector(names_.jobs().begin(), names_.jobs().end())](Time from,
                                                                            bool with_native_stacks) {
    Trace trace = snapshot->trace(from, control_, samples_({from, snapshot->whole.end}, with_native_stacks));
    trace.provenance.evidence.erase(begins_in_mid_run);  // a JobSeries knows better
    return std::make_unique<Analysis>(
        std::move(trace), ranges,
        options_.ranges.empty() ? Analysis::Detect::always : Analysis::Detect::without_ranges);
  };
}

void JobMonitor::add_jobs(Examination& found, const JobSet& set, bool is_last) {
  const Trace& trace = found.analysis->trace();
  const bool is_loop = set.source == JobSet::Source::period;
  JobSeries& series = series_.at(is_loop ? "" : set.name);
  std::set<Pid> begun = loops_.follow(trace, set);
  if (!is_loop) begun.clear();
  for (const Pid pid : begun) series.begin_anew(pid, ++numbers_);
  std::vector<const TimedJob*> jobs = series.take_new(trace, set, examined_until_, is_last);
  // What follows a server's warm-up is the wait for its first request, and no iteration.
  std::erase_if(jobs, [&](const TimedJob* job) {
    return is_loop && (loops_.of(pid_of(trace, *job)) == nullptr || job->release < names_.loop_begins() ||
                       names_.first_opens_in({job->release, job->close}));
  });
  Examination::Part& part = found.parts.emplace_back(series.number(), &set);
  for (auto job = jobs.begin(); SeenJob & seen : series.judge(trace, jobs)) {
    const TimedJob& timed = **job++;
    ops_in_jobs_ += std::ssize(timed.ops);
    if (found.snapshot->processes.size() > 1) seen.process = trace.processes[timed.thread.process].name;
    seen.begins_loop = begun.erase(pid_of(trace, timed)) > 0;
    if (!seen.is_start_up) part.timed.emplace_back(&timed, found.jobs.size());
    found.jobs.push_back(
        timed.whole
            ? std::move(seen)
            : with_cause(seen, "an unknown reason, such as an await, while its thread served other jobs"));
  }
}

}  // namespace gpuwait
