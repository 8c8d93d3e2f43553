#include "watch/job_explainer.hpp"

#include <algorithm>

namespace gpuwait {

void JobExplainer::forget(const Examination& found) {
  std::erase_if(series_, [&](const auto& each) { return !found.series.contains(each.first); });
  const std::set<Pid> pids = pids_in(*found.snapshot);
  for (auto& [number, series] : series_) {
    series.causes.keep_only(pids);
    std::erase_if(series.last_usual,
                  [&](const auto& each) { return each.second < found.snapshot->whole.start; });
  }
}

// Two analyses number their jobs apart, and match the clocks a little differently.
void JobExplainer::explain_again(const Analysis& analysis, const SlowJobs& slow) {
  const auto set = std::ranges::find_if(analysis.jobs(), [&](const JobSet& each) {
    return slow.name ? !each.detected && each.name == slow.name : each.source == JobSet::Source::period;
  });
  if (set == analysis.jobs().end()) return;
  std::map<JobId, SeenJob*> by_id;
  for (const SlowJob& each : slow.jobs) {
    const auto same = std::ranges::find_if(set->jobs, [&](const TimedJob& job) {
      return std::chrono::abs(job.release - each.open.start) + std::chrono::abs(job.close - each.open.end) <
                 each.open.length() / 10 &&
             pid_of(analysis.trace(), job) == each.pid && job.thread.number == each.thread;
    });
    if (same != set->jobs.end()) by_id[same->id] = each.seen;
  }
  slow.series->causes.explain(analysis, *set, by_id);
}

JobExplainer::SlowJobs JobExplainer::explain_part(const Analysis& analysis, const Examination::Part& part,
                                                  std::span<SeenJob> jobs) {
  const Trace& trace = analysis.trace();
  Series& series = series_.try_emplace(part.series, SlowCauses(options_)).first->second;
  std::map<JobId, SeenJob*> by_id;
  for (const auto& [job, place] : part.timed) {
    const SeenJob& seen = *(by_id[job->id] = &jobs[place]);
    if (SlowCauses::is_usual(seen.time, seen)) series.last_usual[pid_of(trace, *job)] = job->release;
  }
  const bool has_compared_all = series.causes.explain(analysis, *part.set, by_id);

  SlowJobs slow{&series};
  if (part.set->source != JobSet::Source::period) slow.name = part.set->name;
  for (const auto& [job, place] : part.timed) {
    if (!jobs[place].is_slow) continue;
    slow.jobs.push_back({pid_of(trace, *job), job->thread.number, {job->release, job->close}, &jobs[place]});
    const auto usual = series.last_usual.find(slow.jobs.back().pid);
    if (!has_compared_all && usual != series.last_usual.end())
      slow.usual_from = std::min(slow.usual_from, usual->second - least_lead);
  }
  return slow;
}

void JobExplainer::explain(Examination& found, bool follows_slow_job) {
  forget(found);
  std::unique_ptr<Analysis> analysis = std::move(found.analysis);
  std::erase_if(found.parts, [](const Examination::Part& part) { return part.timed.empty(); });
  if (found.parts.empty()) return;
  std::vector<SlowJobs> slow;
  Time from = found.from;
  for (const Examination::Part& part : found.parts) {
    if (SlowJobs own = explain_part(*analysis, part, found.jobs); !own.jobs.empty())
      from = std::min(from, slow.emplace_back(std::move(own)).usual_from);
  }

  // Two things cost a second analysis: the names in a native program's stacks, and usual jobs from further
  // back. While slow jobs keep coming, the first analysis has the stacks, and the usual path is known.
  const bool lacks_stacks = analysis->trace().stacks.empty() && !analysis->trace().samples.empty();
  const bool looks_back = !follows_slow_job && from < found.from;
  if (slow.empty() || (!looks_back && !lacks_stacks)) return;
  analysis.reset();
  analysis = found.analyse(looks_back ? from : found.from, true);
  for (const SlowJobs& each : slow) explain_again(*analysis, each);
}

}  // namespace gpuwait
