#include "watch/job_explainer.hpp"

#include <algorithm>

namespace gpuwait {

void JobExplainer::forget(const Examination& found) {
  const bool is_new_series = std::exchange(series_, found.series) != found.series;
  causes_.keep_only(is_new_series ? std::set<Pid>() : pids_in(*found.snapshot));
  std::erase_if(last_usual_,
                [&](const auto& each) { return is_new_series || each.second < found.snapshot->whole.start; });
}

// Two analyses number their jobs apart, and match the clocks a little differently.
void JobExplainer::explain_again(const Analysis& analysis, bool is_loop, std::span<const SlowJob> slow) {
  const auto set = std::ranges::find_if(analysis.jobs(), [&](const JobSet& each) {
    return is_loop ? each.source == JobSet::Source::period : !each.detected;
  });
  if (set == analysis.jobs().end()) return;
  std::map<JobId, SeenJob*> by_id;
  for (const SlowJob& each : slow) {
    const auto same = std::ranges::find_if(set->jobs, [&](const TimedJob& job) {
      return std::chrono::abs(job.release - each.open.start) + std::chrono::abs(job.close - each.open.end) <
                 each.open.length() / 10 &&
             pid_of(analysis.trace(), job) == each.pid && job.thread.number == each.thread;
    });
    if (same != set->jobs.end()) by_id[same->id] = each.seen;
  }
  causes_.explain(analysis, *set, by_id);
}

void JobExplainer::explain(Examination& found) {
  forget(found);
  std::unique_ptr<Analysis> analysis = std::move(found.analysis);
  if (found.timed.empty()) return;
  const Trace& trace = analysis->trace();
  std::map<JobId, SeenJob*> by_id;
  for (const auto& [job, place] : found.timed) {
    const SeenJob& seen = *(by_id[job->id] = &found.jobs[place]);
    if (SlowCauses::is_usual(seen.time, seen)) last_usual_[pid_of(trace, *job)] = job->release;
  }
  const bool has_compared_all = causes_.explain(*analysis, *found.set, by_id);

  // Two things cost a second analysis: the names in a native program's stacks, and usual jobs from further
  // back. While slow jobs keep coming, the first analysis has the stacks, and the usual path is known.
  std::vector<SlowJob> slow;
  Time from = found.from;
  for (const auto& [job, place] : found.timed) {
    if (!found.jobs[place].is_slow) continue;
    slow.push_back({pid_of(trace, *job), job->thread.number, {job->release, job->close}, &found.jobs[place]});
    if (const auto usual = last_usual_.find(slow.back().pid); !has_compared_all && usual != last_usual_.end())
      from = std::min(from, usual->second - least_lead);
  }
  const bool lacks_stacks = trace.stacks.empty() && !trace.samples.empty();
  const bool looks_back = !std::exchange(had_slow_job_, !slow.empty()) && from < found.from;
  if (slow.empty() || (!looks_back && !lacks_stacks)) return;
  const bool is_loop = found.set->source == JobSet::Source::period;
  analysis.reset();
  explain_again(*found.analyse(looks_back ? from : found.from, true), is_loop, slow);
}

}  // namespace gpuwait
