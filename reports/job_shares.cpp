#include "reports/job_shares.hpp"

#include <algorithm>

#include "analysis/path/job_graph.hpp"
#include "reports/answer/answer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"

namespace gpuwait {
namespace {

ReasonTime& entry_for(std::vector<ReasonTime>& times, Reason reason) {
  const auto found = std::ranges::find(times, reason, &ReasonTime::reason);
  return found != times.end() ? *found : times.emplace_back(ReasonTime{reason});
}

void put_greatest_first(std::vector<ReasonTime>& times) {
  std::ranges::stable_sort(times, std::greater{}, &ReasonTime::time);
}

JobShares shares_of_job(const TimedJob& job, std::span<const Segment> path) {
  JobShares shares{&job};
  for (const Segment& segment : path) {
    ReasonTime& entry = entry_for(shares.times, segment.reason);
    entry.time += segment.when.length();
    if (segment.when.length() > entry.longest.length()) entry.longest = segment.when;
  }
  put_greatest_first(shares.times);
  return shares;
}

// The job that has most of the reason.
JobCase worst_for(std::span<const JobShares> jobs, Reason reason) {
  JobCase worst;
  Nanos most{};
  for (const JobShares& each : jobs) {
    const auto found = std::ranges::find(each.times, reason, &ReasonTime::reason);
    if (!each.job->counts() || found == each.times.end() || found->time <= most) continue;
    most = found->time;
    worst = {each.job, found->longest};
  }
  return worst;
}

// A bottleneck of one place shares its reason with others, so its worst case is its own longest segment.
bool is_worst_of_its_place(const Bottleneck& bottleneck, const Segment& segment) {
  return (bottleneck.reason == Reason::host_code || bottleneck.reason == Reason::blocked) &&
         segment.reason == bottleneck.reason && segment.when == bottleneck.longest.when;
}

SetShares shares_of_set(const Analysis& analysis, const PathProfile& profile) {
  SetShares set{.profile = &profile,
                .title = job_name(*profile.set) + PointLabels(analysis.trace()).at(profile.set->trial),
                .worst = std::vector<JobCase>(profile.bottlenecks.size())};
  std::vector<const TimedJob*> counted;
  for_each_job_graph(analysis, *profile.set, [&](const TimedJob& job, const JobGraph& graph) {
    const std::vector<Segment> path = path_of(job, graph);
    set.jobs.push_back(shares_of_job(job, path));
    if (!job.counts()) return;
    counted.push_back(&job);
    for (const ReasonTime& part : set.jobs.back().times) entry_for(set.mean, part.reason).time += part.time;
    for (std::size_t at = 0; at < set.worst.size(); ++at) {
      for (const Segment& segment : path) {
        if (is_worst_of_its_place(profile.bottlenecks[at], segment)) set.worst[at] = {&job, segment.when};
      }
    }
  });
  for (ReasonTime& mean : set.mean) mean.time /= profile.jobs;
  put_greatest_first(set.mean);
  std::ranges::stable_sort(counted, {}, &TimedJob::job_time);
  set.median = counted[(counted.size() - 1) / 2];
  set.slowest = counted.back();
  for (std::size_t at = 0; at < set.worst.size(); ++at) {
    if (set.worst[at].job == nullptr) set.worst[at] = worst_for(set.jobs, profile.bottlenecks[at].reason);
    if (set.worst[at].job == nullptr) set.worst[at].job = set.slowest;
  }
  return set;
}

}  // namespace

Reason JobShares::main_reason() const {
  const auto first =
      std::ranges::find_if(times, [](const ReasonTime& each) { return each.reason != Reason::compute; });
  return first != times.end() && first->time >= job->job_time() / 10 ? first->reason : Reason::compute;
}

JobCase SetShares::shown() const { return is_healthy(*profile) ? JobCase{median} : worst.front(); }

std::vector<SetShares> shares_of(const Report& report, std::size_t most) {
  std::vector<SetShares> sets;
  for (const PathProfile* profile : profiles_of(report)) {
    if (sets.size() < most) sets.push_back(shares_of_set(*report.analysis, *profile));
  }
  return sets;
}

std::string job_name(const JobSet& set) {
  if (set.source == JobSet::Source::period) return "iteration";
  return set.source == JobSet::Source::whole_trace ? "all the work" : short_name(set.name);
}

Interval extent_of(const TimedJob& job) {
  return {job.input.empty() ? job.time.start : std::min(job.input.front().start, job.time.start),
          job.time.end};
}

Nanos own_lateness(const Collectives& collectives, const TimedJob& job) {
  Nanos lateness{};
  for (const Op* op : job.ops) {
    if (const CollectiveWait* wait = collectives.wait_of(*op)) lateness += wait->own_lateness;
  }
  return lateness;
}

}  // namespace gpuwait
