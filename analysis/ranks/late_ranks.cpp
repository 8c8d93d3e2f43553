#include "analysis/ranks/late_ranks.hpp"

#include <algorithm>
#include <set>

namespace gpuwait {
namespace {

// Shares of the jobs' time. Less waiting than the first is noise; so is less than the second, unless one rank
// causes it in most steps.
constexpr double least_waiting = 0.03;
constexpr double plain_waiting = 0.1;

double share_of(Nanos part, Nanos whole) {
  return whole > Nanos{} ? std::chrono::duration<double>(part) / whole : 0;
}

bool has_outlier(const Collective& collective) {
  const Time next_to_last = collective.parts.end()[-2]->ran().start;
  return collective.last().ran().start - next_to_last >
         2 * (collective.usual - collective.parts.front()->ran().start) + (next_to_last - collective.usual);
}

// The reason that has most of it, at its place with most.
std::optional<Excess> largest_excess(const std::map<LateRanks::Key, Nanos>& late,
                                     std::map<LateRanks::Key, Nanos> usual) {
  std::map<Reason, Nanos> by_reason;
  for (const auto& [key, time] : late) by_reason[key.first] += time;
  for (const auto& [key, time] : usual) by_reason[key.first] -= time;
  const auto most = std::ranges::max_element(by_reason, {}, [](const auto& each) { return each.second; });
  if (most == by_reason.end()) return std::nullopt;
  Excess excess{.reason = most->first, .time = most->second};
  Nanos at_place{};
  for (const auto& [key, time] : late) {
    if (key.first == excess.reason && time - usual[key] > at_place)
      std::tie(excess.place, at_place) = std::pair(key.second, time - usual[key]);
  }
  return excess;
}

}  // namespace

LateRanks::LateRanks(const Analysis& analysis) : analysis_(analysis), collectives_(analysis.collectives()) {}

void LateRanks::start_job(const TimedJob& job) {
  JobTimes& times = jobs_.emplace_back(&job, &analysis_.trace().processes[job.thread.process]);
  job_time_ += job.job_time();
  Nanos most{};
  for (const Op* op : job.ops) {
    const CollectiveWait* wait = collectives_.wait_of(*op);
    if (wait == nullptr) continue;
    job_of_part_[op] = &job;
    waited_ += wait->last - wait->usual;
    times.lateness += wait->own_lateness;
    if (wait->own_lateness > most)
      std::tie(most, times.worst) = std::pair(wait->own_lateness, wait->collective);
  }
}

void LateRanks::add(const Segment& segment, const Place& place) {
  const Nanos length = segment.when.length();
  if (segment.reason != Reason::straggler && segment.reason != Reason::transfer) {
    Place key = place;
    key.innermost.reset();
    jobs_.back().places[{segment.reason, key}] += length;
  }
  if (segment.reason != Reason::straggler || segment.stays) return;
  const Collective& collective = *collectives_.wait_of(*segment.op)->collective;
  on_paths_ += length;
  by_culprit_[collective.culprit] += length;
  if (collective.culprit != collective.last().participant) passed_on_ += length;
  if (collective.parts.size() == 2 && collective.last().exchange == Exchange::in_pairs) in_pairs_ += length;
  if (has_outlier(collective)) for_outliers_ += length;
}

// Lateness costs nothing where computing hides the others' wait.
Nanos LateRanks::exposed(Nanos lateness) const {
  return std::chrono::duration_cast<Nanos>(lateness * std::min(share_of(on_paths_, waited_), 1.0));
}

Straggling LateRanks::judge() const {
  const std::vector<Participant>& all = collectives_.participants().all;
  std::vector<std::pair<std::uint32_t, Nanos>> ranked(by_culprit_.begin(), by_culprit_.end());
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<std::uint32_t, Nanos>::second);
  Straggling found{.is_passed_on = passed_on_ > on_paths_ / 5, .in_pairs = in_pairs_ > on_paths_ / 2};
  for (Nanos covered{}; const auto& [participant, time] : ranked) {
    if (share_of(covered, on_paths_) < 0.9) found.culprits.push_back(&all[participant]);
    covered += time;
  }
  std::set<const Process*> processes;
  std::int64_t often = 0;
  for (const JobTimes& each : jobs_) {
    processes.insert(each.process);
    if (each.process == found.culprits[0]->process &&
        share_of(exposed(each.lateness), each.job->job_time()) >= least_waiting)
      ++often;
  }
  const std::int64_t ranks = std::ssize(processes);
  found.steps = (std::ssize(jobs_) + (ranks / 2)) / ranks;

  const double waiting = share_of(on_paths_, job_time_) * static_cast<double>(ranks) /
                         static_cast<double>(std::max<std::int64_t>(ranks - 1, 1));
  const bool is_steady = found.steps >= 8 && often * 4 >= found.steps * 3 && for_outliers_ > on_paths_ / 2;
  if (waiting < (is_steady ? least_waiting : plain_waiting)) return found;
  if (share_of(ranked[0].second, on_paths_) >= (all.size() == 2 ? 0.85 : 0.7)) {
    found.pattern = Straggling::Pattern::one_rank;
  } else if (for_outliers_ > on_paths_ / 2 || found.culprits.size() * 2 <= all.size()) {
    found.pattern = Straggling::Pattern::in_turns;
  }
  return found;
}

// Those of the culprits that are at least half as late as the jobs in which most of their lateness lies.
std::vector<bool> LateRanks::late_jobs(const Straggling& straggling) const {
  std::set<const Process*> culprits;
  for (const Participant* each : straggling.culprits) {
    if (straggling.rank() == nullptr || each == straggling.rank()) culprits.insert(each->process);
  }
  double sum = 0;
  double squares = 0;
  for (const JobTimes& each : jobs_) {
    const auto lateness = static_cast<double>(culprits.contains(each.process) ? each.lateness.count() : 0);
    sum += lateness;
    squares += lateness * lateness;
  }
  std::vector<bool> is_late;
  is_late.reserve(jobs_.size());
  for (const JobTimes& each : jobs_)
    is_late.push_back(straggling.pattern != Straggling::Pattern::noise && culprits.contains(each.process) &&
                      2 * sum * static_cast<double>(each.lateness.count()) > squares);
  return is_late;
}

std::map<LateRanks::Key, Nanos> LateRanks::mean_places(const std::vector<bool>& is_late, bool late) const {
  std::map<Key, Nanos> means;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (is_late[i] != late) continue;
    for (const auto& [key, time] : jobs_[i].places) means[key] += time;
  }
  const std::int64_t count = std::ranges::count(is_late, late);
  for (auto& [key, time] : means) time /= count;
  return means;
}

// How much later than the jobs that wait for them the late ones begin.
std::optional<Excess> LateRanks::late_start(const std::vector<bool>& is_late) const {
  Excess excess{.reason = Reason::host_code, .is_before_job = true};
  std::map<Place, Nanos> places;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    const TimedJob& job = *jobs_[i].job;
    if (!is_late[i] || jobs_[i].worst == nullptr) continue;
    std::vector<Time> starts;
    for (const CollectivePart* part : jobs_[i].worst->parts) {
      const auto other = job_of_part_.find(part->op);
      if (other != job_of_part_.end() && other->second != &job)
        starts.push_back(other->second->time.end - other->second->job_time());
    }
    if (starts.empty()) continue;
    std::ranges::sort(starts);
    const Interval before{starts[(starts.size() - 1) / 2], job.time.end - job.job_time()};
    // If it was still in its previous job, that one's end tells more.
    if (before.length() <= Nanos{} || job.follows) continue;
    excess.time += before.length();
    places[analysis_.host_spans().place_of(job.thread, before, Reason::host_code, {})] += before.length();
  }
  if (places.empty()) return std::nullopt;
  excess.time /= std::ranges::count(is_late, true);
  excess.place = std::ranges::max_element(places, {}, [](const auto& each) { return each.second; })->first;
  return excess;
}

std::optional<LateRanks::Finding> LateRanks::finish() const {
  if (on_paths_ == Nanos{}) return std::nullopt;
  Finding finding{judge()};
  Straggling& straggling = finding.straggling;
  const std::vector<bool> is_late = late_jobs(straggling);
  const std::map<Key, Nanos> usual = mean_places(is_late, false);
  Nanos of_rank{};
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    Share& share =
        finding.shares.emplace_back(i, std::min(exposed(jobs_[i].lateness), jobs_[i].job->job_time()));
    if (straggling.rank() != nullptr && straggling.rank()->process == jobs_[i].process)
      of_rank += jobs_[i].lateness;
    if (!is_late[i]) continue;
    ++straggling.late_steps;
    straggling.lateness += jobs_[i].lateness;
    for (const auto& [key, time] : jobs_[i].places) {
      const auto found = usual.find(key);
      share.taken.emplace_back(key, time - (found == usual.end() ? Nanos{} : found->second));
    }
    std::ranges::stable_sort(share.taken, std::greater{}, &std::pair<Key, Nanos>::second);
    for (Nanos left = share.time; auto& [key, time] : share.taken)
      left -= time = std::clamp(time, Nanos{}, left);
  }
  if (straggling.late_steps == 0) return finding;
  if (straggling.rank() != nullptr) finding.most_gain = of_rank / straggling.steps;
  straggling.lateness /= straggling.late_steps;
  straggling.late_steps = std::min(straggling.late_steps, straggling.steps);
  for (const std::optional<Excess>& each :
       {largest_excess(mean_places(is_late, true), usual), late_start(is_late)}) {
    if (each && each->time >= std::max(straggling.lateness / 3, straggling.excess.value_or(Excess{}).time))
      straggling.excess = each;
  }
  // The stages of a pipeline wait for each other's ordinary work too.
  if (straggling.in_pairs && straggling.excess && straggling.excess->time < straggling.lateness) {
    straggling.lateness = straggling.excess->time;
    finding.most_gain = straggling.lateness * straggling.late_steps / straggling.steps;
  }
  if (straggling.late_steps * 4 >= straggling.steps * 3) finding.setting_pace = is_late;
  return finding;
}

}  // namespace gpuwait
