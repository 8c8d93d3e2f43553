#include "watch/slow_causes.hpp"

#include <algorithm>

#include "analysis/path/job_graph.hpp"
#include "analysis/path/pauses.hpp"
#include "analysis/tolerances.hpp"
#include "reports/answer/place_wording.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_usual_jobs = 5;

Nanos time_for(const PathTimes& times, std::optional<Reason> reason) {
  Nanos sum{};
  for (const auto& [key, time] : times) sum += !reason || key.first == reason ? time : Nanos{};
  return sum;
}

struct Path {
  PathTimes times;
  std::map<PathTimes::key_type, Time> ends;
};

// What the recording adds is no cause that the program's owner could act on.
Path sum_up(const Analysis& analysis, const TimedJob& job, std::span<const Segment> segments) {
  Path path;
  for (const Segment& segment : segments) {
    if (segment.reason == Reason::profiler) continue;
    const Place place = place_of(analysis, job.thread, segment);
    path.ends[add_to_path_times(path.times, analysis, job.thread, segment, place)] = segment.when.end;
  }
  return path;
}

// With nothing to compare, it is the reason with most time, which is compute only if no wait has a third.
Excess largest_part(PathTimes times) {
  const Nanos whole = time_for(times, {});
  const Excess largest = largest_excess(times, {}).value_or(Excess{});
  std::erase_if(times, [](const auto& each) { return each.first.first == Reason::compute; });
  const Excess wait = largest_excess(times, {}).value_or(Excess{});
  return wait.time > whole / 3 ? wait : largest;
}

SlowCause cause_of(const Trace& trace, const Path& path, const PathTimes& usual) {
  const PathTimes& times = path.times;
  // A threshold that was set near the usual time, or below it, is passed by jobs that hardly differ.
  const bool differs = !usual.empty() && time_for(times, {}) > time_for(usual, {}) * 21 / 20;
  const Excess most = differs ? largest_excess(times, usual).value_or(Excess{}) : largest_part(times);
  SlowCause cause{
      .text = reason_text(trace, most.reason, most.place),
      .time = most.time,
      .is_on_top = differs && time_for(usual, most.reason) > most.time / 20,
      .reason = most.reason,
      .elsewhere = most.time - std::min(most.in_place, most.time),
      .may_wait_for_another = most.reason == Reason::straggler || most.place.sleep == ThreadState::on_lock};
  if (const auto end = path.ends.find({most.reason, most.place}); end != path.ends.end())
    cause.end = end->second;
  const auto lost = trace.counters.find(counter::ops_without_times);
  if (most.reason == Reason::unknown && lost != trace.counters.end() && lost->second > 0)
    cause.text = "an op that outlasted --hang, and that the trace lacks";
  return cause;
}

// Without a range around each job, a server that sleeps until its next request looks like a slow iteration.
// It does not do that inside a range in which it launches GPU work.
Nanos time_maybe_idle(const Trace& trace, const TimedJob& job, std::span<const Segment> path) {
  std::vector<Interval> working;
  for (const Range& range : trace.ranges) {
    const bool is_phase = range.process == job.thread.process && range.open.start < job.close &&
                          range.open.start >= job.release - ordinary_call;
    const auto is_inside = [&](const Op* op) {
      return op->thread == range.thread && op->launch && range.open.contains(op->launch->start);
    };
    if (is_phase && std::ranges::any_of(job.ops, is_inside)) working.push_back(range.open);
  }
  const TimeSet at_work(std::move(working));
  Nanos idle{};
  for (const Segment& segment : path) {
    if (segment.reason == Reason::blocked) idle += segment.when.length() - at_work.length_in(segment.when);
  }
  return idle;
}

void explain_overlapping(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) {
  std::optional<Standstills> standstills;
  for (const TimedJob& job : set.jobs) {
    const auto found = job.whole ? jobs.end() : jobs.find(job.id);
    if (found == jobs.end() || !found->second->is_slow) continue;
    SeenJob& seen = *found->second;
    if (!standstills) standstills.emplace(analysis, set);
    const Nanos excess = seen.time - std::min(seen.usual, seen.over);
    if (const std::optional<Pause> pause = standstills->longest_in(job, excess / 2))
      seen.cause = {.text = reason_text(analysis.trace(), pause->reason, pause->place), .time = pause->time};
  }
}

}  // namespace

// Those whose time is nearest to the usual one, of each process that has a slow job or is due for a renewal.
std::map<ProcessId, std::vector<JobId>> SlowCauses::choose_usual_jobs(
    const Trace& trace, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) const {
  std::map<ProcessId, const SeenJob*> wanted;
  for (const TimedJob& job : set.jobs) {
    const auto seen = jobs.find(job.id);
    if (seen != jobs.end() && (seen->second->is_slow || usual_paths_.is_stale(pid_of(trace, job), job.close)))
      wanted[job.thread.process] = seen->second;
  }
  std::multimap<Nanos, const TimedJob*> by_distance;
  for (const TimedJob& job : set.jobs) {
    const auto seen = wanted.find(job.thread.process);
    if (seen != wanted.end() && job.counts() && is_usual(job.job_time(), *seen->second))
      by_distance.emplace(std::chrono::abs(job.job_time() - seen->second->usual), &job);
  }
  std::map<ProcessId, std::vector<JobId>> chosen;
  for (const auto& [distance, job] : by_distance) {
    if (auto& own = chosen[job->thread.process]; own.size() < most_usual_jobs) own.push_back(job->id);
  }
  return chosen;
}

void SlowCauses::judge(const Trace& trace, const JobSet& set, const TimedJob& job,
                       std::span<const Segment> path, SeenJob& seen) const {
  seen.reasons.clear();
  seen.stalled = {};
  for (const Segment& segment : path) {
    seen.reasons[segment.reason] += segment.when.length();
    if (segment.reason == Reason::profiler && !segment.goes_with_launch)
      seen.stalled += segment.when.length();
  }
  seen.is_recordings_fault = seen.is_slow && seen.time - seen.stalled <= seen.over;
  seen.is_slow = seen.is_slow && !seen.is_recordings_fault;
  seen.may_have_idled = seen.is_slow && set.source == JobSet::Source::period &&
                        !options_.has_fixed_threshold &&
                        seen.time - time_maybe_idle(trace, job, path) <= seen.over;
  seen.is_slow = seen.is_slow && !seen.may_have_idled;
}

bool SlowCauses::explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) {
  const Trace& trace = analysis.trace();
  std::map<ProcessId, std::vector<JobId>> usual_jobs = choose_usual_jobs(trace, set, jobs);
  const auto is_chosen_as_usual = [&](const TimedJob& job) {
    return std::ranges::count(usual_jobs[job.thread.process], job.id) > 0;
  };
  const auto wanted = [&](const TimedJob& job) {
    const auto seen = jobs.find(job.id);
    return seen != jobs.end() && (seen->second->is_slow || options_.wants_all_reasons) ? seen->second
                                                                                       : nullptr;
  };
  JobSet chosen{set.source, set.name};
  std::ranges::copy_if(set.jobs, std::back_inserter(chosen.jobs), [&](const TimedJob& job) {
    return wanted(job) != nullptr || is_chosen_as_usual(job);
  });
  if (chosen.jobs.empty()) return true;
  explain_overlapping(analysis, set, jobs);

  std::map<Pid, UsualPaths::Usual> usual;
  std::vector<std::tuple<SeenJob*, Pid, Path>> slow;
  for_each_job_graph(analysis, chosen, [&](const TimedJob& job, const JobGraph& graph) {
    const std::vector<Segment> path = path_of(job, graph);
    if (is_chosen_as_usual(job)) {
      UsualPaths::Usual& mean = usual[pid_of(trace, job)];
      const std::int64_t count = std::ssize(usual_jobs[job.thread.process]);
      mean.job_time += job.job_time() / count;
      for (const auto& [key, time] : sum_up(analysis, job, path).times) mean.times[key] += time / count;
    }
    SeenJob* seen = wanted(job);
    if (seen == nullptr) return;
    judge(trace, set, job, path, *seen);
    if (seen->is_slow) slow.emplace_back(seen, pid_of(trace, job), sum_up(analysis, job, path));
  });

  for (const auto& [pid, mean] : usual) usual_paths_.remember(pid, trace, mean, set.jobs.back().close);
  bool has_compared_all = true;
  for (const auto& [seen, pid, path] : slow) {
    const UsualPaths::Usual mean = usual_paths_.recall(pid, trace, path.times);
    seen->cause = cause_of(trace, path, mean.times);
    // A slowdown that lasts takes the median with it.
    if (seen->usual > seen->over && !mean.times.empty()) seen->usual = mean.job_time;
    has_compared_all = has_compared_all && usual.contains(pid);
  }
  return has_compared_all;
}

const SeenJob& most_telling(std::span<const SeenJob> jobs) {
  const SeenJob& worst = *std::ranges::max_element(
      jobs, {}, [](const SeenJob& job) { return std::pair(job.is_slow, job.time); });
  const auto order = [](const SeenJob& job) {
    return std::pair(job.cause.may_wait_for_another, job.cause.end);
  };
  const SeenJob* chosen = &worst;
  for (const SeenJob& job : jobs) {
    const bool is_same_delay = job.is_slow && job.process != worst.process &&
                               job.cause.time > worst.cause.time * 4 / 5 &&
                               std::chrono::abs(job.cause.end - worst.cause.end) < worst.cause.time / 4;
    if (is_same_delay && order(job) < order(*chosen)) chosen = &job;
  }
  return *chosen;
}

}  // namespace gpuwait
