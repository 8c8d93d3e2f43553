#include "scenarios/worker/block_slots.hpp"

#include <algorithm>
#include <functional>

namespace gpuwait {

BlockSlots::BlockSlots(u32 slots, std::size_t jobs, bool in_turn)
    : in_turn_(in_turn), slot_of_job_(jobs), job_in_slot_(slots, jobs), retired_(slots) {
  retired_.clear();
}

u32 BlockSlots::take(std::size_t job) {
  if (job_in_slot_.empty()) return 0;
  auto slot = static_cast<u32>(job % job_in_slot_.size());
  if (!in_turn_ && job >= job_in_slot_.size()) {
    std::ranges::pop_heap(retired_, std::greater{});
    slot = retired_.back().second;
    retired_.pop_back();
  }
  job_in_slot_[slot] = job;
  return slot_of_job_[job] = slot;
}

void BlockSlots::retire(std::size_t job, const JobLog& log) {
  if (job_in_slot_.empty() || in_turn_) return;
  retired_.emplace_back(log.measured ? log.seen - log.release : Nanos{}, slot_of_job_[job]);
  std::ranges::push_heap(retired_, std::greater{});
}

std::optional<u32> BlockSlots::slot_of(std::size_t job) const {
  if (job_in_slot_.empty() || job_in_slot_[slot_of_job_[job]] != job) return std::nullopt;
  return slot_of_job_[job];
}

std::vector<std::size_t> jobs_to_keep(const TaskLog& log, std::size_t worst) {
  const std::vector<JobLog>& jobs = log.paced.jobs;
  if (log.probes.empty()) return {};
  // The two clocks differ by a near constant, which does not change the order.
  using Ranking = std::vector<std::pair<std::int64_t, std::size_t>>;
  Ranking by_start;
  Ranking by_end;
  const std::size_t per_job = log.probes.size() / jobs.size();
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (!jobs[job].measured) continue;
    const auto records = std::span(log.probes).subspan(job * per_job, per_job);
    const u64 start = ~std::ranges::max(records, {}, &OpRecord::start_complement).start_complement;
    const u64 end = std::ranges::max(records, {}, &OpRecord::last_seen).last_seen;
    const std::int64_t release = jobs[job].release.time_since_epoch().count();
    by_start.emplace_back(static_cast<std::int64_t>(start) - release, job);
    by_end.emplace_back(static_cast<std::int64_t>(end) - release, job);
  }
  if (by_start.empty()) return {};
  const std::size_t first = by_start.front().second;
  worst = std::min(worst, by_start.size());
  for (Ranking* ranking : {&by_start, &by_end}) {
    std::ranges::partial_sort(*ranking, ranking->begin() + static_cast<std::ptrdiff_t>(worst),
                              std::greater{});
  }
  std::vector<std::size_t> chosen;
  for (std::size_t rank = 0; rank < worst; ++rank)
    chosen.insert(chosen.end(), {by_start[rank].second, by_end[rank].second});
  chosen.push_back(first);
  return chosen;
}

std::optional<std::size_t> job_during(const TaskLog& log, const Interval& time) {
  const std::vector<JobLog>& jobs = log.paced.jobs;
  const auto job = std::ranges::upper_bound(jobs, time.start, {}, &JobLog::seen);
  if (job == jobs.end() || job->release >= time.end) return std::nullopt;
  return job - jobs.begin();
}

}  // namespace gpuwait
