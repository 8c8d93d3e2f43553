#include "analysis/jobs/served_jobs.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// What a worker launches until it has waited for a kernel, with the downloads that follow.
struct Round {
  std::span<const Op* const> ops;
  const Op* longest = nullptr;
  Time computed = Time::min();  // when its last kernel ended
  Time end = Time::min();
  Nanos on_gpu{};

  [[nodiscard]] Time start() const { return ops.front()->launch->start; }
};

// `ops` are in the order of their launch, and `syncs` are the starts of the worker's, in order.
std::vector<Round> rounds_of(std::span<const Op* const> ops, std::span<const Time> syncs) {
  std::vector<Round> rounds;
  Round round;
  bool has_waited = false;
  for (std::size_t first = 0, at = 0; at < ops.size(); ++at) {
    const Op& op = *ops[at];
    round.end = std::max(round.end, op.ran.end);
    round.on_gpu += op.ran.length();
    if (round.longest == nullptr || op.ran.length() > round.longest->ran.length()) round.longest = &op;
    if (runs_on_sms(op)) round.computed = std::max(round.computed, op.ran.end);
    const Op* next = at + 1 < ops.size() ? ops[at + 1] : nullptr;
    const auto sync = std::ranges::lower_bound(syncs, op.launch->start);
    const bool waits = (op.direction == CopyDirection::to_host && is_blocking_copy(op)) ||
                       (sync != syncs.end() && (next == nullptr || *sync < next->launch->start));
    has_waited = has_waited || (waits && round.computed != Time::min());
    if (!has_waited || (next != nullptr && next->direction == CopyDirection::to_host)) continue;
    round.ops = ops.subspan(first, at + 1 - first);
    rounds.push_back(std::exchange(round, {}));
    first = at + 1;
    has_waited = false;
  }
  return rounds;
}

// A time in which a job's thread may have waited for the worker.
struct Sleep {
  RangeJob* job = nullptr;
  Interval at_most;
  Time last_seen = Time::min();
  Time earliest_start;  // of this one and all that end later

  [[nodiscard]] Time wake() const { return at_most.end; }
};

// Those that samples show on a lock, and what follows the last sample. Without samples, that is the whole
// job.
void add_sleeps(RangeJob& job, std::span<const ThreadSample* const> samples, std::vector<Sleep>& sleeps) {
  const Interval open = job.range->open;
  Sleep sleep{&job, open};
  for (auto each = std::ranges::partition_point(
           samples, [&](const ThreadSample* sample) { return sample->seen.end < open.start; });
       each != samples.end() && (*each)->seen.start < open.end; ++each) {
    const Interval seen = (*each)->seen;
    if ((*each)->state == ThreadState::on_lock) {
      sleep.last_seen = std::min(seen.end, open.end);
      continue;
    }
    sleep.at_most.end = seen.start;
    if (sleep.last_seen != Time::min()) sleeps.push_back(sleep);
    sleep = {&job, {std::min(seen.end, open.end), open.end}};
  }
  sleeps.push_back(sleep);
}

// Those that hold the round and are the first to end after it, before any further results are there. `sleeps`
// are in the order of their end.
std::vector<const Sleep*> sleeps_ended_by(const Round& round, std::span<const Sleep> sleeps,
                                          std::span<const Round> rounds) {
  std::vector<const Sleep*> ended;
  Time limit = Time::max();
  for (auto sleep = std::ranges::lower_bound(sleeps, round.computed, {}, &Sleep::wake);
       sleep != sleeps.end() && sleep->wake() < limit && sleep->earliest_start <= round.start(); ++sleep) {
    if (sleep->at_most.start > round.start()) continue;
    const auto next = std::ranges::upper_bound(rounds, sleep->wake(), {}, &Round::computed);
    if (next != rounds.end()) limit = next->computed;
    ended.push_back(&*sleep);
  }
  return ended;
}

// The job's own round is the last of `rounds`.
Service service_from(ThreadKey worker, std::span<const Round> rounds, Time asleep) {
  const Round& own = rounds.back();
  Service service{.worker = worker, .asleep = {asleep, own.end}, .turn = {own.start(), own.end}};
  for (auto each = rounds.rbegin() + 1; each != rounds.rend() && each->end > asleep; ++each) {
    if (service.ahead == nullptr) service.free_at = std::min(each->end, own.start());
    if (service.ahead == nullptr || each->longest->ran.length() > service.ahead->ran.length())
      service.ahead = each->longest;
    service.ahead_on_gpu += std::min(each->on_gpu, each->end - asleep);
  }
  return service;
}

void serve(const Trace& trace, ThreadKey worker, std::span<RangeJob* const> jobs,
           std::vector<bool>& is_given) {
  std::vector<const Op*> ops;
  for (const Op& op : trace.ops) {
    if (op.launch && thread_of(trace, op) == worker) ops.push_back(&op);
  }
  sort_by_launch(ops);
  std::vector<Time> syncs;
  for (const Call& call : trace.calls) {
    if (is_sync(call.kind) && ThreadKey{call.process, call.thread} == worker) syncs.push_back(call.ran.start);
  }
  std::ranges::sort(syncs);
  std::vector<Round> rounds = rounds_of(ops, syncs);
  std::ranges::stable_sort(rounds, {}, &Round::computed);

  std::map<std::optional<std::uint32_t>, std::vector<const ThreadSample*>> samples;
  for (const ThreadSample& sample : trace.samples) {
    if (sample.process == worker.process) samples[sample.thread].push_back(&sample);
  }
  for (auto& [thread, own] : samples) std::ranges::stable_sort(own, {}, &ThreadSample::seen);
  std::vector<Sleep> sleeps;
  for (RangeJob* job : jobs) add_sleeps(*job, samples[job->range->thread], sleeps);
  std::ranges::stable_sort(sleeps, {}, &Sleep::wake);
  for (Time earliest = Time::max(); Sleep & sleep : std::views::reverse(sleeps))
    sleep.earliest_start = earliest = std::min(earliest, sleep.at_most.start);

  for (std::size_t count = 0; const Round& round : rounds) {
    const std::span<const Round> so_far = std::span(rounds).first(++count);
    const std::vector<const Sleep*> ended = sleeps_ended_by(round, sleeps, rounds);
    for (const Sleep* sleep : ended) {
      std::optional<Service>& service = sleep->job->service;
      if (!service) service = service_from(worker, so_far, sleep->at_most.start);
      service->turn.end = std::max(service->turn.end, round.end);
      service->asleep.end = std::max(service->turn.end, sleep->last_seen);
      service->joins_a_batch = service->joins_a_batch || sleep != ended.front();
      sleep->job->ops.insert(sleep->job->ops.end(), round.ops.begin(), round.ops.end());
    }
    for (const Op* op : round.ops) is_given[index_of(trace.ops.id_of(*op))] = !ended.empty();
  }
}

}  // namespace

std::vector<bool> give_to_served_jobs(const Trace& trace, std::span<RangeJob> jobs,
                                      const std::set<ThreadKey>& workers) {
  std::vector<bool> is_given(trace.ops.size());
  for (const ThreadKey& worker : workers) {
    if (std::ranges::count(workers, worker.process, &ThreadKey::process) > 1) continue;
    std::vector<RangeJob*> own;
    for (RangeJob& job : jobs) {
      if (job.whole && job.range->process == worker.process) own.push_back(&job);
    }
    const auto overlap = [](const RangeJob* a, const RangeJob* b) {
      return a->range->open.overlaps(b->range->open);
    };
    if (std::ranges::adjacent_find(own, overlap) != own.end()) serve(trace, worker, own, is_given);
  }
  return is_given;
}

}  // namespace gpuwait
