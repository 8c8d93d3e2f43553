#include "analysis/replay/owners.hpp"

#include <algorithm>

#include "analysis/process_index.hpp"

namespace gpuwait {
namespace {

class OwnerFinder {
 public:
  OwnerFinder(const Analysis& analysis, std::optional<TrialId> trial, Workload& workload)
      : analysis_(analysis), trace_(analysis.trace()), trial_(trial), workload_(workload) {
    found_.works.resize(trace_.ops.size());
  }

  Ownership find(std::size_t most_ops) && {
    const std::vector<const JobSet*> sets = disjoint_sets();
    if (sets.empty()) return std::move(found_);
    std::vector<const Op*> ops = ops_from_first_job(sets);
    const Time until = ops.size() > most_ops ? ops[most_ops]->ran.start : Time::max();
    owner_of_op_.resize(trace_.ops.size());
    for (const JobSet* set : sets) add_party(*set, until);
    std::erase_if(ops, [&](const Op* op) { return !owner_of(*op) && outstanding_from(*op) >= until; });
    for (const Op* op : ops) add_work(*op);
    between_ = &workload_.sets.emplace_back(JobSet{.source = JobSet::Source::period, .trial = trial_});
    std::size_t room = 0;
    for (const Chain& chain : found_.chains) room += chain.stretches.size() + 1;
    between_->jobs.reserve(room);  // stretches point to them
    found_.sets.push_back(between_);
    for (std::uint32_t owner = 0; owner < found_.chains.size(); ++owner) {
      sort_by_launch(loose_[owner]);
      if (found_.chains[owner].stretches.empty()) {
        add_other_work(owner);
      } else {
        fill_between_jobs(owner);
      }
    }
    return std::move(found_);
  }

 private:
  Maybe<std::uint32_t>& owner_of(const Op& op) { return owner_of_op_[index_of(trace_.ops.id_of(op))]; }

  std::uint32_t owner_for(std::optional<TaskId> task, ThreadKey thread) {
    const ThreadKey group = task ? ThreadKey{} : analysis_.thread_groups().group_of(thread);
    const auto [entry, is_new] = owners_.try_emplace({task, group}, workload_.owners);
    if (is_new) {
      ++workload_.owners;
      found_.chains.push_back({.task = task});
      loose_.emplace_back();
    }
    return entry->second;
  }

  // The detected set comes first: it is the one that the trace is about.
  [[nodiscard]] std::vector<const JobSet*> disjoint_sets() const {
    std::vector<const JobSet*> sets;
    for (const JobSet& set : analysis_.jobs()) {
      if (set.trial == trial_ && std::ranges::any_of(set.jobs, &TimedJob::counts)) sets.push_back(&set);
    }
    std::ranges::stable_partition(
        sets, [](const JobSet* set) { return set->detected && set->source != JobSet::Source::whole_trace; });
    std::vector<bool> taken(trace_.ops.size());
    std::erase_if(sets, [&](const JobSet* set) {
      std::vector<std::size_t> own;
      for (const TimedJob& job : set->jobs) {
        for (const Op* op : job.ops) own.push_back(index_of(trace_.ops.id_of(*op)));
      }
      if (std::ranges::any_of(own, [&](std::size_t op) { return taken[op]; })) return true;
      for (const std::size_t op : own) taken[op] = true;
      return false;
    });
    return sets;
  }

  [[nodiscard]] std::vector<const Op*> ops_from_first_job(const std::vector<const JobSet*>& sets) const {
    Time first = Time::max();
    for (const JobSet* set : sets) {
      for (const TimedJob& job : set->jobs) {
        if (!job.counts()) continue;
        first = std::min(first, job.release);
        for (const Op* op : job.ops) first = std::min(first, op->ran.end);
      }
    }
    std::vector<const Op*> ops;
    for (const Op* op : analysis_.index().by_start()) {
      if (op->ran.end >= first && analysis_.index().trial_of(*op) == trial_) ops.push_back(op);
    }
    return ops;
  }

  void add_party(const JobSet& set, Time until) {
    JobSet& kept = workload_.sets.emplace_back(JobSet{set.source, set.name, set.trial, set.detected});
    for (const TimedJob& job : set.jobs) {
      // An op is launched once, so one job of a batch stands for all.
      if (job.service != nullptr && job.service->joins_a_batch) continue;
      if (job.counts() && job.time.end <= until) kept.jobs.push_back(job);
    }
    if (kept.jobs.empty()) return;
    found_.sets.push_back(&kept);
    const auto party = static_cast<std::uint32_t>(workload_.parties.size());
    workload_.parties.push_back({.set = &set});
    for (const TimedJob& job : kept.jobs) {
      const std::uint32_t owner =
          owner_for(trial_ ? std::optional(trace_.jobs[job.id].task) : std::nullopt, job.thread);
      found_.chains[owner].stretches.push_back({&job, party});
      for (const Op* op : job.ops) owner_of(*op) = owner;
      if (!job.ops.empty()) workload_.parties.back().device = trace_.streams[job.ops.front()->stream].device;
    }
  }

  void add_work(const Op& op) {
    if (!owner_of(op)) {
      owner_of(op) = owner_for(op.task, thread_of(trace_, op));
      loose_[*owner_of(op)].push_back(&op);
    }
    found_.works[index_of(trace_.ops.id_of(op))] = static_cast<std::uint32_t>(workload_.works.size());
    workload_.works.push_back({.op = &op, .owner = *owner_of(op)});
  }

  [[nodiscard]] TimedJob stretch_of(std::span<const Op* const> ops, ThreadKey thread,
                                    Interval on_host) const {
    TimedJob job{.id = absent_as<JobId>, .thread = thread, .release = on_host.start, .close = on_host.end};
    job.ops = workload_.op_lists.emplace_back(ops.begin(), ops.end());
    job.time = on_host;
    for (const Op* op : ops) job.time.end = std::max(job.time.end, op->ran.end);
    return job;
  }

  [[nodiscard]] static Interval launching(std::span<const Op* const> ops) {
    const Time start = outstanding_from(*ops.front());
    return {start, ops.back()->launch ? std::max(start, ops.back()->launch->end) : start};
  }

  void fill_between_jobs(std::uint32_t owner) {
    Chain& chain = found_.chains[owner];
    std::vector<Chain::Stretch> jobs = std::exchange(chain.stretches, {});
    std::ranges::stable_sort(jobs, {}, [](const Chain::Stretch& each) { return each.job->release; });
    std::span<const Op* const> loose = loose_[owner];
    const TimedJob* previous = nullptr;
    const auto add_until = [&](const TimedJob* next) {
      const auto count = static_cast<std::size_t>(
          std::ranges::lower_bound(loose, next == nullptr ? Time::max() : next->release, {},
                                   [](const Op* op) { return outstanding_from(*op); }) -
          loose.begin());
      const std::span<const Op* const> ops = loose.first(count);
      loose = loose.subspan(count);
      const bool is_gap =
          !trial_ && previous != nullptr && next != nullptr && previous->close < next->release;
      if (!is_gap && ops.empty()) return;
      TimedJob& added = between_->jobs.emplace_back(
          is_gap ? stretch_of(ops, next->thread, {previous->close, next->release})
                 : stretch_of(ops, thread_of(trace_, *ops.front()), launching(ops)));
      added.is_followed = true;
      chain.stretches.push_back({&added});
      if (previous != nullptr) return;
      for (const Op* op : ops) workload_.works[*found_.work_of(trace_, *op)].is_fixed = true;
    };
    for (const Chain::Stretch& each : jobs) {
      add_until(each.job);
      chain.stretches.push_back(each);
      previous = each.job;
    }
    add_until(nullptr);
  }

  // The end of the thread's last sync between the op's launch and `next`.
  [[nodiscard]] std::optional<Time> synced_after(const Op& op, Time next) const {
    if (!op.launch) return std::nullopt;
    std::optional<Time> end;
    const ThreadKey thread = thread_of(trace_, op);
    for (const Call* call :
         analysis_.processes().calls_of(thread.process, thread.number, {op.launch->start, next})) {
      if (is_sync(call->kind) && call->ran.end >= op.ran.end && !end) end = std::min(call->ran.end, next);
    }
    return end;
  }

  void add_other_work(std::uint32_t owner) {
    const std::span<const Op* const> ops = loose_[owner];
    JobSet& set = workload_.sets.emplace_back(JobSet{.trial = trial_});
    Time all_ended = Time::min();
    for (std::size_t first = 0, i = 0; i < ops.size(); ++i) {
      all_ended = std::max(all_ended, ops[i]->ran.end);
      const bool is_last = i + 1 == ops.size();
      const Time next = is_last ? Time::max() : outstanding_from(*ops[i + 1]);
      const std::optional<Time> synced = all_ended <= next ? synced_after(*ops[i], next) : std::nullopt;
      if (!synced && !is_last) continue;
      const std::span<const Op* const> own = ops.subspan(first, i + 1 - first);
      Interval on_host = launching(own);
      on_host.end = std::max(on_host.end, synced.value_or(on_host.end));
      set.jobs.push_back(stretch_of(own, thread_of(trace_, *own.front()), on_host));
      first = i + 1;
    }
    found_.sets.push_back(&set);
    // Ops without launches are from before the recording, and a task without jobs has nothing to report.
    Maybe<std::uint32_t> party;
    if (ops.front()->launch && !trial_) {
      party = static_cast<std::uint32_t>(workload_.parties.size());
      workload_.parties.push_back(
          {.set = &set, .is_other_work = true, .device = trace_.streams[ops.front()->stream].device});
    }
    for (const TimedJob& job : set.jobs) found_.chains[owner].stretches.push_back({&job, party});
  }

  const Analysis& analysis_;
  const Trace& trace_;
  std::optional<TrialId> trial_;
  Workload& workload_;
  Ownership found_;
  std::map<std::pair<std::optional<TaskId>, ThreadKey>, std::uint32_t> owners_;
  std::vector<Maybe<std::uint32_t>> owner_of_op_;  // by OpId
  std::vector<std::vector<const Op*>> loose_;      // by owner: the ops that are in none of its jobs
  JobSet* between_ = nullptr;
};

}  // namespace

Ownership assign_owners(const Analysis& analysis, std::optional<TrialId> trial, std::size_t most_ops,
                        Workload& workload) {
  return OwnerFinder(analysis, trial, workload).find(most_ops);
}

}  // namespace gpuwait
