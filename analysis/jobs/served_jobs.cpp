#include "analysis/jobs/served_jobs.hpp"

#include <algorithm>
#include <map>

#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// What a worker launches until it has waited for a kernel, with the downloads that follow.
struct Round {
  std::span<const Op* const> ops;
  const Round* previous = nullptr;  // of its worker
  const Op* longest = nullptr;
  Time computed = Time::min();  // when its last kernel ended
  Time end = Time::min();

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
  for (std::size_t at = 1; at < rounds.size(); ++at) rounds[at].previous = &rounds[at - 1];
  return rounds;
}

Service service_from(const Round& first, Time release) {
  Service service{.turn = {first.start(), first.end}};
  for (const Round* each = first.previous; each != nullptr && each->end > release; each = each->previous) {
    if (service.ahead == nullptr) service.free_at = std::min(each->end, first.start());
    if (service.ahead == nullptr || each->longest->ran.length() > service.ahead->ran.length())
      service.ahead = each->longest;
  }
  return service;
}

Time close_of(const RangeJob* job) { return job->range->open.end; }

// Those that were open at its start and are the first to close after it, before any further results are
// there. `jobs` are in the order of their close, and `rounds` in that of their results.
std::vector<RangeJob*> jobs_served_by(const Round& round, std::span<RangeJob* const> jobs,
                                      std::span<const Round* const> rounds) {
  std::vector<RangeJob*> served;
  Time limit = Time::max();
  for (auto job = std::ranges::lower_bound(jobs, round.computed, {}, close_of);
       job != jobs.end() && close_of(*job) < limit; ++job) {
    if ((*job)->range->open.start > round.start()) continue;
    const auto next = std::ranges::upper_bound(rounds, close_of(*job), {}, &Round::computed);
    if (next != rounds.end()) limit = (*next)->computed;
    served.push_back(*job);
  }
  return served;
}

struct Worker {
  std::vector<const Op*> ops;
  std::vector<Time> syncs;
  std::vector<Round> rounds;
};

struct Server {
  std::vector<RangeJob*> jobs;
  std::map<ThreadKey, Worker> workers;
};

void serve(const Trace& trace, Server& server, std::vector<bool>& is_given) {
  std::vector<const Round*> rounds;
  for (auto& [thread, worker] : server.workers) {
    sort_by_launch(worker.ops);
    std::ranges::sort(worker.syncs);
    worker.rounds = rounds_of(worker.ops, worker.syncs);
    for (const Round& round : worker.rounds) rounds.push_back(&round);
  }
  std::ranges::stable_sort(rounds, {}, &Round::computed);
  for (const Round* round : rounds) {
    const std::vector<RangeJob*> served = jobs_served_by(*round, server.jobs, rounds);
    for (RangeJob* job : served) {
      if (!job->service) job->service = service_from(*round, job->range->open.start);
      job->service->turn.end = std::max(job->service->turn.end, round->end);
      if (job != served.front()) job->service->joins_a_batch = true;
      job->ops.insert(job->ops.end(), round->ops.begin(), round->ops.end());
    }
    for (const Op* op : round->ops) is_given[index_of(trace.ops.id_of(*op))] = !served.empty();
  }
}

}  // namespace

std::vector<bool> give_to_served_jobs(const Trace& trace, std::span<RangeJob> jobs,
                                      const std::set<ThreadKey>& workers) {
  std::vector<bool> is_given(trace.ops.size());
  std::map<ProcessId, Server> servers;
  for (const ThreadKey& worker : workers) servers[worker.process].workers[worker];
  for (RangeJob& job : jobs) {
    if (const auto server = servers.find(job.range->process); server != servers.end() && job.whole)
      server->second.jobs.push_back(&job);
  }
  for (auto& [process, server] : servers) std::ranges::stable_sort(server.jobs, {}, close_of);
  std::erase_if(servers, [](const auto& each) {
    const auto overlap = [](const RangeJob* a, const RangeJob* b) {
      return b->range->open.start < close_of(a);
    };
    return std::ranges::adjacent_find(each.second.jobs, overlap) == each.second.jobs.end();
  });
  if (servers.empty()) return is_given;

  const auto worker_of = [&](ThreadKey thread) {
    const auto server = servers.find(thread.process);
    return server != servers.end() && workers.contains(thread) ? &server->second.workers.at(thread) : nullptr;
  };
  for (const Op& op : trace.ops) {
    if (Worker* worker = worker_of(thread_of(trace, op)); worker != nullptr && op.launch)
      worker->ops.push_back(&op);
  }
  for (const Call& call : trace.calls) {
    if (Worker* worker = worker_of({call.process, call.thread}); worker != nullptr && is_sync(call.kind))
      worker->syncs.push_back(call.ran.start);
  }
  for (auto& [process, server] : servers) serve(trace, server, is_given);
  return is_given;
}

}  // namespace gpuwait
