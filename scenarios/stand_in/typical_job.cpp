#include "scenarios/stand_in/typical_job.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/process_index.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

// A job of more ops is summed up by kind, so that the file stays readable.
constexpr std::size_t most_steps = 8;
constexpr std::int64_t most_launches = 2000;

class TypicalSteps {
 public:
  TypicalSteps(const Analysis& analysis, const Workload& workload) : analysis_(analysis) {
    for (const Workload::Work& work : workload.works) {
      const bool is_copy =
          work.engine == Workload::Engine::upload || work.engine == Workload::Engine::download;
      if (is_copy ? work.op->bytes > std::int64_t{0}
                  : runs_on_sms(*work.op) && workload.footprint_of(analysis.trace(), *work.op))
        own_times_[work.op] =
            std::chrono::duration_cast<Nanos>(work.op->ran.length() * double{work.solo_share});
    }
  }

  void fill(const TimedJob& job, TypicalJob& typical) const {
    std::vector<const Op*> ops(job.ops.begin(), job.ops.end());
    std::erase_if(ops, [&](const Op* op) { return !op->launch || !own_times_.contains(op); });
    sort_by_launch(ops);
    Time busy = job.release;  // until when the thread was in a launch
    Time ended = job.release;
    for (const Op* op : ops) {
      const bool follows_sync = synced(job.thread, {busy, op->launch->start}, ended);
      typical.steps.push_back({op, own_times_.at(op),
                               std::max(op->launch->start - (follows_sync ? ended : busy), Nanos{}),
                               follows_sync});
      busy = std::max(busy, op->launch->end);
      ended = std::max(ended, op->ran.end);
    }
    if (job.close > ended)
      typical.host_after = std::max(job.close - std::max(ended, busy) - ordinary_start, Nanos{});
    if (typical.steps.size() > most_steps) typical.steps = summed_up(typical.steps);
  }

 private:
  [[nodiscard]] bool synced(ThreadKey thread, Interval between, Time ended) const {
    return ended > between.start && ended <= between.end &&
           std::ranges::any_of(analysis_.processes().calls_of(thread.process, thread.number, between),
                               [](const Call* call) { return is_sync(call->kind); });
  }

  // The kinds of op with most time keep their own shape, and the rest go by the first among them.
  static std::vector<TypicalJob::Step> summed_up(const std::vector<TypicalJob::Step>& steps) {
    std::map<std::tuple<Maybe<ShapeId>, CopyDirection, Maybe<std::int64_t>>, TypicalJob::Step> kinds;
    const auto add = [](TypicalJob::Step& sum, const TypicalJob::Step& step) {
      sum = {sum.op, sum.time + step.time, sum.host + step.host, false, sum.repeat + step.repeat};
    };
    for (const TypicalJob::Step& step : steps) {
      const auto [kind, is_new] =
          kinds.try_emplace({step.op->shape, step.op->direction, step.op->bytes}, step);
      if (!is_new) add(kind->second, step);
    }
    std::vector<TypicalJob::Step> sums;
    sums.reserve(kinds.size());
    for (const auto& [kind, sum] : kinds) sums.push_back(sum);
    std::ranges::stable_sort(sums, std::greater{}, &TypicalJob::Step::time);
    if (sums.size() > most_steps) {
      const auto rest = std::stable_partition(sums.begin() + most_steps - 1, sums.end(),
                                              [](const auto& each) { return runs_on_sms(*each.op); });
      sums.erase(rest, sums.end());
    }
    for (; sums.size() > most_steps; sums.pop_back()) add(sums[most_steps - 1], sums.back());
    std::ranges::stable_sort(sums, {}, [](const TypicalJob::Step& each) { return each.op->launch; });
    const std::int64_t fewer = ((std::ssize(steps) - 1) / most_launches) + 1;
    for (TypicalJob::Step& sum : sums)
      sum = {sum.op, sum.time / sum.repeat, sum.host / sum.repeat, false,
             std::max<std::int64_t>(sum.repeat / fewer, 1)};
    return sums;
  }

  const Analysis& analysis_;
  std::map<const Op*, Nanos> own_times_;
};

}  // namespace

TypicalJob typical_job_of(const Analysis& analysis, const Workload& workload, std::uint32_t party) {
  TypicalJob typical{.is_by_clock = workload.parties[party].is_by_clock};
  std::vector<const TimedJob*> jobs;
  std::set<std::uint32_t> owners;
  std::vector<double> waits;
  std::int64_t ahead = 0;
  for (const Workload::Job& job : workload.jobs) {
    if (job.party != party) continue;
    jobs.push_back(job.measured);
    owners.insert(job.owner);
    if (!job.previous) continue;
    const TimedJob& previous = *workload.jobs[*job.previous].measured;
    ahead += job.measured->release < previous.time.end ? 1 : 0;
    typical.period += job.measured->release - previous.release;
    const Nanos wait = job.measured->release - (typical.is_by_clock ? previous.release : previous.time.end);
    waits.push_back(static_cast<double>(std::max(wait, Nanos{}).count()));
  }
  typical.threads = std::ssize(owners);
  typical.runs_ahead = ahead * 2 > std::ssize(waits) ||
                       jobs.front()->close < jobs.front()->time.end - jobs.front()->time.length() / 2;
  double mean = 0;
  double variance = 0;
  for (const double wait : waits) mean += wait / static_cast<double>(waits.size());
  for (const double wait : waits)
    variance += (wait - mean) * (wait - mean) / static_cast<double>(waits.size());
  typical.mean_wait = Nanos(std::llround(mean));
  typical.wait_deviation = Nanos(std::llround(std::sqrt(variance)));
  typical.period = waits.empty() ? jobs.front()->job_time() : typical.period / std::ssize(waits);

  // The middle one by its ops, and among those by how long it took to launch them.
  const auto middle = jobs.begin() + ((std::ssize(jobs) - 1) / 2);
  std::ranges::nth_element(jobs, middle, {}, [](const TimedJob* job) {
    Time last = job->release;
    for (const Op* op : job->ops) last = std::max(last, outstanding_from(*op));
    return std::pair(job->ops.size(), last - job->release);
  });
  TypicalSteps(analysis, workload).fill(**middle, typical);
  return typical;
}

}  // namespace gpuwait
