#include "watch/slow_causes.hpp"

#include <algorithm>

#include "analysis/path/job_graph.hpp"
#include "reports/answer/place_wording.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_usual_jobs = 5;

Nanos time_for(const PathTimes& times, std::optional<Reason> reason) {
  Nanos sum{};
  for (const auto& [key, time] : times) sum += !reason || key.first == reason ? time : Nanos{};
  return sum;
}

// For each process with a slow job, those of its jobs whose time is nearest to the usual one.
std::map<ProcessId, std::vector<JobId>> usual_jobs_of(const JobSet& set,
                                                      const std::map<JobId, SeenJob*>& jobs) {
  std::map<ProcessId, Nanos> usual_times;
  for (const TimedJob& job : set.jobs) {
    if (const auto seen = jobs.find(job.id); seen != jobs.end() && seen->second->is_slow)
      usual_times[job.thread.process] = seen->second->usual;
  }
  std::multimap<Nanos, const TimedJob*> by_distance;
  for (const TimedJob& job : set.jobs) {
    const auto usual = usual_times.find(job.thread.process);
    if (usual != usual_times.end() && job.counts() && SlowCauses::is_usual(job.job_time(), usual->second))
      by_distance.emplace(std::chrono::abs(job.job_time() - usual->second), &job);
  }
  std::map<ProcessId, std::vector<JobId>> chosen;
  for (const auto& [distance, job] : by_distance) {
    if (auto& own = chosen[job->thread.process]; own.size() < most_usual_jobs) own.push_back(job->id);
  }
  return chosen;
}

// What the recording adds is no cause that the program's owner could act on.
PathTimes times_of(const Analysis& analysis, const TimedJob& job, std::span<const Segment> path) {
  PathTimes times;
  for (const Segment& segment : path) {
    if (segment.reason != Reason::profiler)
      add_to_path_times(times, analysis, job.thread, segment, place_of(analysis, job.thread, segment));
  }
  return times;
}

// With nothing to compare, it is the reason with most time, which is compute only if no wait has a third.
Excess largest_part(PathTimes times) {
  const Nanos whole = time_for(times, {});
  const Excess largest = largest_excess(times, {}).value_or(Excess{});
  std::erase_if(times, [](const auto& each) { return each.first.first == Reason::compute; });
  const Excess wait = largest_excess(times, {}).value_or(Excess{});
  return wait.time > whole / 3 ? wait : largest;
}

SlowCause cause_of(const Trace& trace, const PathTimes& times, const PathTimes& usual) {
  // A threshold that was set near the usual time, or below it, is passed by jobs that hardly differ.
  const bool differs = !usual.empty() && time_for(times, {}) > time_for(usual, {}) * 21 / 20;
  const Excess most = differs ? largest_excess(times, usual).value_or(Excess{}) : largest_part(times);
  const std::string where = place_text(trace, most.place);
  SlowCause cause{.reason = most.reason,
                  .text = std::string(name_of(most.reason)) +
                          (where.empty() ? "" : (most.reason == Reason::contention ? " behind " : " in ")) +
                          where,
                  .time = most.time,
                  .is_on_top = differs && time_for(usual, most.reason) > most.time / 20};
  const auto lost = trace.counters.find(counter::ops_without_times);
  if (most.reason == Reason::unknown && lost != trace.counters.end() && lost->second > 0)
    cause.text = "an op that outlasted --hang, and that the trace lacks";
  return cause;
}

}  // namespace

void SlowCauses::judge(const JobSet& set, std::span<const Segment> path, SeenJob& seen) const {
  seen.reasons.clear();
  seen.stalled = {};
  for (const Segment& segment : path) {
    seen.reasons[segment.reason] += segment.when.length();
    if (segment.reason == Reason::profiler && !segment.goes_with_launch)
      seen.stalled += segment.when.length();
  }
  seen.is_recordings_fault = seen.is_slow && seen.time - seen.stalled <= seen.over;
  seen.is_slow = seen.is_slow && !seen.is_recordings_fault;
  // Without ranges, a server that sleeps until its next request looks like a slow iteration.
  if (set.source == JobSet::Source::period && !options_.has_fixed_threshold &&
      seen.reasons.contains(Reason::blocked) && seen.time - seen.reasons[Reason::blocked] <= seen.over)
    seen.is_slow = false;
}

bool SlowCauses::explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs) {
  std::map<ProcessId, std::vector<JobId>> usual_jobs = usual_jobs_of(set, jobs);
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

  std::map<ProcessId, PathTimes> usual;
  std::vector<std::tuple<SeenJob*, ProcessId, PathTimes>> slow;
  for_each_job_graph(analysis, chosen, [&](const TimedJob& job, const JobGraph& graph) {
    const ProcessId process = job.thread.process;
    const std::vector<Segment> path = path_of(job, graph);
    for (const auto& [key, time] : is_chosen_as_usual(job) ? times_of(analysis, job, path) : PathTimes())
      usual[process][key] += time / std::ssize(usual_jobs[process]);
    SeenJob* seen = wanted(job);
    if (seen == nullptr) return;
    judge(set, path, *seen);
    if (seen->is_slow) slow.emplace_back(seen, process, times_of(analysis, job, path));
  });

  const auto remembered = [&](ProcessId process) -> PathTimes& {
    return usual_reasons_[analysis.trace().processes[process].pid.value_or(0)];
  };
  for (const auto& [process, times] : usual) {
    PathTimes& reasons = remembered(process) = {};
    for (const auto& [key, time] : times) reasons[{key.first, {}}] += time;
  }
  bool has_compared_all = true;
  for (const auto& [seen, process, times] : slow) {
    const bool has_usual = usual.contains(process);
    seen->cause = cause_of(analysis.trace(), times, has_usual ? usual[process] : remembered(process));
    has_compared_all = has_compared_all && has_usual;
  }
  return has_compared_all;
}

void SlowCauses::keep_only(const std::set<Thresholds::Pid>& pids) {
  std::erase_if(usual_reasons_, [&](const auto& each) { return !pids.contains(each.first); });
}

}  // namespace gpuwait
