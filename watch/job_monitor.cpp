#include "watch/job_monitor.hpp"

#include <algorithm>

#include "analysis/jobs/range_jobs.hpp"
#include "analysis/path/job_graph.hpp"
#include "analysis/stats/statistics.hpp"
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
constexpr std::size_t most_recent_jobs = 1000;
constexpr std::size_t least_recent_jobs = 10;
// Hosts delay a thread by less than this now and then, whatever the program does.
constexpr Nanos least_excess = 10ms;

Nanos mean_length(const JobSet& set) {
  Nanos sum{};
  for (const TimedJob& job : set.jobs) sum += job.close - job.release;
  return sum / std::ssize(set.jobs);
}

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
  if (!from) return from;
  const Nanos usual = usual_.value_or(Nanos{});
  const bool knows_loop = name_ || usual_;
  return *from -
         std::max(knows_loop ? least_lead : std::max(lead_without_ranges, *from - snapshot.whole.start),
                  (name_ ? 2 : 12) * usual);
}

// The jobs keep their name until ranges around them repeat, or work goes on without them.
const JobSet* JobMonitor::choose_set(const Analysis& analysis) {
  const JobSet* named = nullptr;
  const JobSet* found = nullptr;
  for (const JobSet& set : analysis.jobs()) (set.detected ? found : named) = &set;
  if (found == nullptr || found->source == JobSet::Source::whole_trace) return named;
  const bool has_ranges = found->source != JobSet::Source::period;
  const bool is_around =
      named != nullptr && has_ranges && found->jobs.size() > 1 && found->ops_between <= named->ops_between &&
      mean_length(*found) > 2 * mean_length(*named) && found->jobs.size() < named->jobs.size();
  if (named != nullptr && !is_around) return named;
  const std::optional<std::string> name = has_ranges ? std::optional(found->name) : std::nullopt;
  if (name_ && !name) return nullptr;
  if (std::exchange(name_, name) != name) recent_.clear();
  return found;
}

// Four times the usual job, and well over the slow ones among the recent.
std::optional<Nanos> JobMonitor::threshold(const JobSet& set) {
  std::vector<Nanos> times(recent_.begin(), recent_.end());
  for (const TimedJob& job : set.jobs) {
    if (job.counts() && times.size() < most_recent_jobs && recent_.size() < least_recent_jobs)
      times.push_back(job.job_time());
  }
  if (!times.empty()) usual_ = quantile_of(times, 500);
  if (options_.over || times.size() < least_recent_jobs) return options_.over;
  return std::max({4 * *usual_, 2 * quantile_of(times, 800), *usual_ + least_excess});
}

void JobMonitor::explain(const Analysis& analysis, const JobSet& set, const std::map<JobId, SeenJob*>& jobs,
                         Nanos over) const {
  JobSet chosen{set.source, set.name};
  std::ranges::copy_if(set.jobs, std::back_inserter(chosen.jobs), [&](const TimedJob& job) {
    const auto seen = jobs.find(job.id);
    return seen != jobs.end() && (seen->second->is_slow || options_.wants_all_reasons);
  });
  for_each_job_graph(analysis, chosen, [&](const TimedJob& job, const JobGraph& graph) {
    SeenJob& seen = *jobs.at(job.id);
    const std::vector<Segment> path = path_of(job, graph);
    Nanos stalled{};
    for (const Segment& segment : path) {
      seen.reasons[segment.reason] += segment.when.length();
      if (segment.reason == Reason::profiler && !segment.goes_with_launch) stalled += segment.when.length();
    }
    seen.is_recordings_fault = seen.is_slow && seen.time - stalled <= over;
    seen.is_slow = seen.is_slow && !seen.is_recordings_fault;
    // Without ranges, a server that sleeps until its next request looks like a slow iteration.
    if (set.source == JobSet::Source::period && !options_.over && seen.reasons.contains(Reason::blocked) &&
        seen.time - seen.reasons[Reason::blocked] <= over)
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
        const std::string& name = activity.names.at(range.name);
        if (kept->on_host(range.start) >= snapshot.whole.start || (name != name_ && family_of(name) != name_))
          continue;
        const Nanos time = range.end - range.start;
        jobs.push_back({time,
                        {{Reason::unknown, time}},
                        over_ && time > *over_,
                        false,
                        true,
                        *name_,
                        "a reason that lies before the window",
                        time});
      }
    }
  }
  return jobs;
}

std::vector<SeenJob> JobMonitor::examine(const WindowSnapshot& snapshot, bool is_last) {
  std::vector<SeenJob> jobs = jobs_older_than(snapshot);
  const std::optional<Time> from = start_of_news(snapshot, is_last);
  first_waiting_.reset();
  if (from) std::ranges::move(jobs_in(snapshot, *from), std::back_inserter(jobs));
  return jobs;
}

std::vector<SeenJob> JobMonitor::jobs_in(const WindowSnapshot& snapshot, Time from) {
  const std::vector<std::string> ranges = name_ ? std::vector{*name_} : std::vector<std::string>();
  const auto analyse = [&](bool with_native_stacks) {
    return std::make_unique<Analysis>(
        snapshot.trace(from, control_, samples_({from, snapshot.whole.end}, with_native_stacks)), ranges,
        options_.range ? Analysis::Detect::without_ranges : Analysis::Detect::always);
  };
  std::unique_ptr<Analysis> analysis = analyse(false);
  const JobSet* set = analysis->trace().ops.empty() ? nullptr : choose_set(*analysis);
  if (set == nullptr) return {};
  const std::optional<Nanos> over = over_ = threshold(*set);

  std::deque<SeenJob> seen;
  std::map<JobId, SeenJob*> by_id;
  std::map<ThreadId, Time> releases = last_releases_;
  for (const TimedJob& job : set->jobs) {
    const Process& process = analysis->trace().processes[job.thread.process];
    Time& told =
        releases.try_emplace({process.pid.value_or(0), job.thread.number}, Time::min()).first->second;
    // Clocks are matched anew in each snapshot, so one job's times differ a little between two.
    if (job.release <= told) continue;
    if (job.time.end > examined_until_) {
      first_waiting_ = std::min(first_waiting_.value_or(job.release), job.release);
      continue;
    }
    told = job.release + std::min<Nanos>((job.close - job.release) / 2, 1ms);
    if (!job.counts()) continue;
    recent_.push_back(job.job_time());
    if (recent_.size() > most_recent_jobs) recent_.pop_front();
    by_id[job.id] = &seen.emplace_back(SeenJob{.time = job.job_time(),
                                               .is_slow = over && job.job_time() > *over,
                                               .name = name_.value_or(""),
                                               .process = snapshot.processes.size() > 1 ? process.name : ""});
  }
  std::erase_if(releases, [&](const auto& each) { return each.second < snapshot.whole.start; });
  last_releases_ = std::move(releases);

  if (std::ranges::any_of(seen, &SeenJob::is_slow) && analysis->trace().stacks.empty() &&
      !analysis->trace().samples.empty()) {
    // Only now are a native program's stacks worth naming. The jobs come out the same.
    const auto place = set - &*analysis->jobs().begin();
    std::unique_ptr<Analysis> named = analyse(true);
    if (named->jobs().count_jobs() == analysis->jobs().count_jobs()) {
      analysis = std::move(named);
      set = &analysis->jobs().begin()[place];
    }
  }
  if (options_.wants_all_reasons || std::ranges::any_of(seen, &SeenJob::is_slow))
    explain(*analysis, *set, by_id, over.value_or(Nanos::max()));
  return {seen.begin(), seen.end()};
}

}  // namespace gpuwait
