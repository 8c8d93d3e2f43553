#include "watch/job_series.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

constexpr Nanos time_for_all_to_start = 30s;

Nanos time_of(const TimedJob& job) { return job.whole ? job.job_time() : job.close - job.release; }

bool may_have_ops(const TimedJob& job) { return !job.whole || !job.ops.empty(); }

}  // namespace

std::vector<const TimedJob*> JobSeries::take_new(const Trace& trace, const JobSet& set, Time until,
                                                 bool is_last) {
  std::vector<const TimedJob*> jobs;
  std::map<ThreadKey, const TimedJob*> last_of_thread;
  jobs.reserve(set.jobs.size());
  for (const TimedJob& job : set.jobs) jobs.push_back(last_of_thread[job.thread] = &job);
  std::ranges::stable_sort(jobs, {}, &TimedJob::close);
  open_iteration_.reset();
  std::vector<const TimedJob*> fresh;
  for (const TimedJob* job : jobs) {
    Interval& taken =
        last_taken_.try_emplace({pid_of(trace, *job), job->thread.number}, Interval{Time::min(), Time::min()})
            .first->second;
    const bool is_loop = set.source == JobSet::Source::period;
    // Two examinations may cut a loop at different ops.
    if (job->close - (is_loop ? (job->close - job->release) / 2 : Nanos{}) <= taken.end) continue;
    const bool is_open = is_loop && !is_last && last_of_thread[job->thread] == job;
    if (is_open || std::max(job->close, job->time.end) > until) {
      std::optional<Time>& waiting = is_open ? open_iteration_ : first_waiting_;
      waiting = std::min(waiting.value_or(job->release), job->release);
      continue;
    }
    // Clocks are matched anew in each snapshot, so one job's times differ a little between two.
    taken = {job->release,
             job->close + std::min<Nanos>((job->close - job->release) / 2, job->whole ? 5us : 1us)};
    fresh.push_back(job);
  }
  return fresh;
}

// The first job of a worker that joins a running server is a slow request like any other.
bool JobSeries::is_start_up(Pid pid, const TimedJob& job) {
  if (!first_job_) first_job_ = job.release;
  if (!job.is_start_up || job.release > *first_job_ + time_for_all_to_start) started_.insert(pid);
  return !started_.contains(pid);
}

Thresholds::Threshold JobSeries::threshold_of(Pid pid, bool has_ops) const {
  const Thresholds::Threshold with_ops = thresholds_.of(pid);
  if (has_ops) return with_ops;
  const Thresholds::Threshold of_any = with_or_without_ops_.of(pid);
  return with_ops.over > of_any.over ? with_ops : of_any;
}

SeenJob JobSeries::judged(Nanos time, const Thresholds::Threshold& threshold) const {
  const Nanos over = over_.value_or(threshold.over.value_or(Nanos::max()));
  return {.time = time, .usual = threshold.usual, .over = over, .is_slow = time > over, .name = name_};
}

std::vector<SeenJob> JobSeries::judge(const Trace& trace, std::span<const TimedJob* const> jobs) {
  std::vector<SeenJob> seen;
  for (const TimedJob* job : jobs) {
    seen.push_back(
        {.time = time_of(*job), .is_start_up = is_start_up(pid_of(trace, *job), *job), .name = name_});
    if (seen.back().is_start_up) continue;
    with_or_without_ops_.add(pid_of(trace, *job), seen.back().time);
    if (may_have_ops(*job)) thresholds_.add(pid_of(trace, *job), seen.back().time);
  }
  std::map<std::pair<Pid, bool>, Thresholds::Threshold> thresholds;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    const Pid pid = pid_of(trace, *jobs[at]);
    const bool has_ops = may_have_ops(*jobs[at]);
    const auto [threshold, is_new] = thresholds.try_emplace({pid, has_ops});
    if (is_new) threshold->second = threshold_of(pid, has_ops);
    if (!seen[at].is_start_up) seen[at] = judged(seen[at].time, threshold->second);
    seen[at].when = jobs[at]->time;
    seen[at].open = {jobs[at]->release, jobs[at]->close};
    seen[at].thread = {pid, jobs[at]->thread.number};
  }
  return seen;
}

void JobSeries::begin_anew(Pid pid, std::uint64_t number) {
  if (started_.erase(pid) == 0) return;
  thresholds_ = {};
  number_ = number;
  first_job_.reset();
}

void JobSeries::keep_only(const std::set<Pid>& pids, Time from) {
  thresholds_.keep_only(pids);
  with_or_without_ops_.keep_only(pids);
  std::erase_if(started_, [&](Pid pid) { return !pids.contains(pid); });
  std::erase_if(last_taken_, [&](const auto& each) { return each.second.end < from; });
}

}  // namespace gpuwait
