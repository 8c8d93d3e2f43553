#include "analysis/ranks/late_ranks.hpp"

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

// Shares of the jobs' time. Less waiting than the first is noise; so is less than the second, unless one rank
// causes it in most steps.
constexpr double least_waiting = 0.03;
constexpr double plain_waiting = 0.1;

double share_of(Nanos part, Nanos whole) {
  return whole > Nanos{} ? std::chrono::duration<double>(part) / whole : 0;
}

}  // namespace

LateRanks::LateRanks(const Analysis& analysis) : analysis_(analysis), collectives_(analysis.collectives()) {}

void LateRanks::start_job(const TimedJob& job) {
  JobTimes& times = jobs_.emplace_back(&job, &analysis_.trace().processes[job.thread.process]);
  job_time_ += job.job_time();
  processes_.insert(times.process);
  extent_ = {std::min(extent_.start, job.time.start), std::max(extent_.end, job.time.end)};
  Nanos most{};
  for (const Op* op : job.ops) {
    const CollectiveWait* wait = collectives_.wait_of(*op);
    if (wait == nullptr) continue;
    job_of_part_[op] = &job;
    waited_ += wait->last - wait->usual;
    times.lateness.at(wait->collective->is_pair() ? 1 : 0) += wait->own_lateness;
    if (wait->own_lateness > most)
      std::tie(most, times.worst) = std::pair(wait->own_lateness, wait->collective);
  }
}

void LateRanks::add(const Segment& segment, const Place& place) {
  const Nanos length = segment.when.length();
  if (segment.reason == Reason::straggler) {
    if (segment.stays) return;
    on_paths_ += length;
    if (collectives_.wait_of(*segment.op)->collective->is_pair()) in_pairs_ += length;
    return;
  }
  add_to_path_times(jobs_.back().places, analysis_, jobs_.back().job->thread, segment, place);
}

// Lateness costs nothing where computing hides the others' wait.
Nanos LateRanks::exposed(Nanos lateness) const {
  return std::chrono::duration_cast<Nanos>(lateness *
                                           std::min(share_of(std::min(on_paths_, gained_), waited_), 1.0));
}

Nanos LateRanks::lateness_of(const JobTimes& job, bool in_pairs) const {
  return exposed(job.lateness.at(in_pairs ? 1 : 0));
}

bool LateRanks::stands_out(const Straggling& straggling, bool in_pairs) const {
  const Culprits& culprits = straggling.culprits;
  if (culprits.ranks.empty()) return false;
  const std::size_t ranks = collectives_.participants().all.size();
  // In few steps chance makes some rank late, but hardly in one collective after another.
  const bool is_sure = straggling.steps < Straggling::enough_steps && culprits.is_mostly_last;
  if (culprits.ranks.size() * 2 > ranks && !culprits.stand_apart && !is_sure) return false;
  const std::int64_t often = std::ranges::count_if(jobs_, [&](const JobTimes& each) {
    return each.process == culprits.ranks[0]->process &&
           share_of(lateness_of(each, in_pairs), each.job->job_time()) >= least_waiting;
  });
  const bool is_steady = straggling.steps >= Straggling::enough_steps && often * 4 >= straggling.steps * 3 &&
                         culprits.stand_apart && culprits.ranks.size() * 2 <= ranks;
  const double least = is_steady ? least_waiting : plain_waiting;
  const double by_chance = std::sqrt(
      std::max(static_cast<double>(Straggling::enough_steps) / static_cast<double>(straggling.steps), 1.0));
  const auto examined = static_cast<double>(processes_.size());
  return share_of(on_paths_, job_time_) * examined >= least * (examined - 1) &&
         share_of(exposed(culprits.caused), job_time_) * examined >= least * (is_sure ? 1 : by_chance);
}

// Those of the culprits that are at least half as late as the jobs in which most of their lateness lies.
std::vector<bool> LateRanks::late_jobs(const Culprits& culprits, bool in_pairs) const {
  std::set<const Process*> processes;
  for (const Participant* each : culprits.ranks) processes.insert(each->process);
  const auto lateness = [&](const JobTimes& job) {
    return static_cast<double>(processes.contains(job.process) ? lateness_of(job, in_pairs).count() : 0);
  };
  double sum = 0;
  double squares = 0;
  for (const JobTimes& each : jobs_) {
    sum += lateness(each);
    squares += lateness(each) * lateness(each);
  }
  std::vector<bool> is_late;
  is_late.reserve(jobs_.size());
  for (const JobTimes& each : jobs_) is_late.push_back(2 * sum * lateness(each) > squares);
  return is_late;
}

PathTimes LateRanks::mean_places(const std::vector<bool>& is_late, bool late) const {
  PathTimes means;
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

// Finds what the late jobs spend longer on, and takes that time from its own reasons.
void LateRanks::explain(Finding& finding, const std::vector<bool>& is_late, bool in_pairs) const {
  Straggling& straggling = finding.straggling;
  PathTimes usual = mean_places(is_late, false);
  std::map<const Process*, std::int64_t> late_steps;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (!is_late[i]) continue;
    Share& share = finding.shares[i];
    ++late_steps[jobs_[i].process];
    straggling.lateness += lateness_of(jobs_[i], in_pairs);
    for (const auto& [key, time] : jobs_[i].places) share.taken.emplace_back(key, time - usual[key]);
    std::ranges::stable_sort(share.taken, std::greater{}, &std::pair<Key, Nanos>::second);
    for (Nanos left = share.time; auto& [key, time] : share.taken)
      left -= time = std::clamp(time, Nanos{}, left);
  }
  const std::int64_t late_jobs = std::ranges::count(is_late, true);
  straggling.lateness /= late_jobs;
  const bool are_the_same =
      straggling.culprits.ranks.size() == 1 || late_jobs * 4 >= std::ssize(late_steps) * straggling.steps * 3;
  straggling.pattern = are_the_same ? Straggling::Pattern::same_ranks : Straggling::Pattern::in_turns;
  const Nanos caused = exposed(straggling.culprits.caused);
  straggling.late_steps = are_the_same ? late_steps[straggling.culprits.ranks[0]->process]
                                       : std::llround(share_of(caused, straggling.lateness));
  straggling.late_steps = std::clamp<std::int64_t>(straggling.late_steps, 1, straggling.steps);
  finding.most_gain = caused / straggling.steps;
  if (straggling.late_steps * 4 >= straggling.steps * 3) finding.setting_pace = is_late;

  // Where the same ranks are late, the figures are those of the worst.
  std::vector<bool> is_told = is_late;
  Nanos told{};
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    if (are_the_same && jobs_[i].process != straggling.culprits.ranks[0]->process) is_told[i] = false;
    told += is_told[i] ? jobs_[i].lateness.at(in_pairs ? 1 : 0) : Nanos{};
  }
  if (exposed(told) == Nanos{}) return;
  told /= std::ranges::count(is_told, true);
  straggling.lateness = exposed(told);
  // In a pair, much of the lateness is the stage's ordinary work.
  if (!in_pairs) straggling.hidden = told - straggling.lateness;
  name_excess(finding, is_told, usual, in_pairs);
}

void LateRanks::name_excess(Finding& finding, const std::vector<bool>& is_late, const PathTimes& usual,
                            bool in_pairs) const {
  Straggling& straggling = finding.straggling;
  for (const std::optional<Excess>& each :
       {largest_excess(mean_places(is_late, true), usual), late_start(is_late)}) {
    if (each && each->time >= std::max(straggling.lateness / 3, straggling.excess.value_or(Excess{}).time))
      straggling.excess = each;
  }
  if (!straggling.excess) return;
  Excess& excess = *straggling.excess;
  for (Share& share : finding.shares) {
    if (excess.is_before_job && is_late[share.job])
      share = {share.job, std::max(share.time - excess.time, Nanos{})};
  }
  // The others' paths can pass their own computing by, through a collective beside it.
  if (excess.reason == Reason::compute) excess.time = std::min(excess.time, straggling.lateness);
  if (in_pairs && excess.time < straggling.lateness) {
    straggling.lateness = excess.time;
    finding.most_gain = excess.time * straggling.late_steps / straggling.steps;
  }
  if (excess.reason == Reason::transfer) straggling.pattern = Straggling::Pattern::slow_transfers;
  if (excess.reason == Reason::unknown && excess.place.what &&
      is_collective(analysis_.trace().names[*excess.place.what]))
    straggling.pattern = Straggling::Pattern::unmatched;
}

LateRanks::Finding LateRanks::judge(bool in_pairs) const {
  Finding finding;
  Straggling& straggling = finding.straggling;
  straggling.culprits = find_culprits(collectives_, extent_, in_pairs);
  straggling.steps = (std::ssize(jobs_) + (std::ssize(processes_) / 2)) / std::ssize(processes_);
  for (const JobTimes& each : jobs_)
    finding.shares.emplace_back(finding.shares.size(),
                                std::min(lateness_of(each, in_pairs), each.job->job_time()));
  if (!stands_out(straggling, in_pairs)) return finding;
  const std::vector<bool> is_late = late_jobs(straggling.culprits, in_pairs);
  if (std::ranges::count(is_late, true) > 0) explain(finding, is_late, in_pairs);
  return finding;
}

// The ranks of a collective do the same work, so lateness there says most. In a pair it says something only
// if the late rank is seen to spend longer on something.
std::optional<LateRanks::Finding> LateRanks::finish() const {
  if (on_paths_ == Nanos{}) return std::nullopt;
  Finding finding = judge(false);
  if (finding.straggling.pattern != Straggling::Pattern::noise || in_pairs_ == Nanos{}) return finding;
  if (Finding of_pairs = judge(true);
      of_pairs.straggling.excess && !of_pairs.straggling.excess->is_before_job)
    return of_pairs;
  if (in_pairs_ > on_paths_ / 2) finding.straggling.pattern = Straggling::Pattern::pipeline;
  return finding;
}

}  // namespace gpuwait
