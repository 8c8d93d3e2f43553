#include "analysis/replay/releases.hpp"

#include <algorithm>

#include "analysis/host/host_spans.hpp"
#include "analysis/tolerances.hpp"

namespace gpuwait {
namespace {

class ReleaseLinks {
 public:
  ReleaseLinks(const Analysis& analysis, const std::map<const TimedJob*, StretchMoments>& moments,
               Workload& workload)
      : analysis_(analysis), trace_(analysis.trace()), moments_(moments), workload_(workload) {}

  void add(const Ownership& ownership) {
    for (const Chain& chain : ownership.chains) note_rounds(chain);
    for (std::uint32_t owner = 0; owner < ownership.chains.size(); ++owner) {
      owner_ = owner;
      previous_.clear();
      if (ownership.chains[owner].task) {
        add_task(ownership.chains[owner]);
      } else {
        add_threads(ownership.chains[owner]);
      }
    }
  }

 private:
  struct Anchor {
    Workload::Moment moment = Workload::zero;
    Time measured;
  };

  void link(Anchor from, Workload::Moment to, Time at) const {
    workload_.links.push_back({from.moment, to, at - from.measured});
  }

  [[nodiscard]] std::size_t round_of(const TimedJob& job) const {
    return index_of(job.id) - index_of(analysis_.index().jobs_of(trace_.jobs[job.id].task).front());
  }

  void note_rounds(const Chain& chain) {
    if (!chain.task || trace_.tasks[*chain.task].release != Release::rounds) return;
    for (const auto& [job, party] : chain.stretches) {
      if (!party) continue;
      const auto [round, is_new] = rounds_.try_emplace(round_of(*job));
      if (is_new) round->second.moment = workload_.add_moment();
      round->second.measured = std::max(round->second.measured, job->time.end);
      workload_.links.push_back({moments_.at(job).end, round->second.moment});
    }
  }

  // Returns the moment of its release.
  Workload::Moment release(const Chain::Stretch& stretch, Anchor from) {
    const TimedJob& job = *stretch.job;
    const StretchMoments& own = moments_.at(&job);
    const Workload::Moment released = workload_.add_moment();
    link(from, released, job.release);
    link({released, job.release}, own.start, own.started);
    if (!stretch.party) return released;
    Workload::Job added{&job, *stretch.party, owner_, released, own.end};
    const auto [before, is_first] =
        previous_.try_emplace({*stretch.party, job.thread}, workload_.jobs.size());
    if (!is_first) {
      added.previous = std::exchange(before->second, workload_.jobs.size());
      const TimedJob& previous = *workload_.jobs[*added.previous].measured;
      added.apart = job.time.end - previous.time.end - job.job_time();
      const Time since = std::max(previous.close, job.input_from);
      for (const Mark& mark : analysis_.host_spans().marks_in(job.thread, {since, job.release})) {
        if (mark.reason == Reason::input)
          added.input += std::min(mark.when.end, job.release) - std::max(mark.when.start, since);
      }
    }
    workload_.jobs.push_back(added);
    return released;
  }

  // Warm-up and cool-down stay where they were, and so does the job after them.
  void add_task(const Chain& chain) {
    const Release kind = trace_.tasks[*chain.task].release;
    std::vector<const TimedJob*> earlier;
    for (const Chain::Stretch& stretch : chain.stretches) {
      const TimedJob& job = *stretch.job;
      Anchor from;
      if (!stretch.party) earlier.clear();
      if (kind == Release::rounds && !earlier.empty()) {
        const auto round = rounds_.find(round_of(job) - 1);
        if (round != rounds_.end() && round->second.measured <= job.release) from = round->second;
      } else if (kind == Release::back_to_back) {
        // With several in flight, it is not the job before it whose end releases it.
        const auto after = std::ranges::upper_bound(earlier, job.release, {}, &TimedJob::close);
        if (after != earlier.begin()) from = {moments_.at(after[-1]).end, after[-1]->time.end};
      } else if (stretch.party) {
        workload_.parties[*stretch.party].is_by_clock = kind != Release::rounds;
      }
      release(stretch, from);
      if (stretch.party) earlier.push_back(&job);
    }
  }

  void add_threads(const Chain& chain) {
    std::map<std::uint32_t, std::vector<const TimedJob*>> by_party;
    for (const auto& [job, party] : chain.stretches) {
      if (party) by_party[*party].push_back(job);
    }
    std::map<std::uint32_t, bool> by_clock;
    for (const auto& [party, jobs] : by_party) {
      const JobSet& set = *workload_.parties[party].set;
      const bool may_wait = by_party.size() == 1 && set.source == JobSet::Source::range &&
                            !workload_.parties[party].is_other_work &&
                            set.ops_between * 2 < std::ssize(set.jobs);
      by_clock[party] = may_wait && come_by_clock(jobs);
      if (may_wait && !by_clock[party]) workload_.parties[party].pauses = true;
    }
    const StretchMoments* before = nullptr;
    const StretchMoments* last_job = nullptr;
    for (const Chain::Stretch& stretch : chain.stretches) {
      const TimedJob& job = *stretch.job;
      const StretchMoments& own = moments_.at(&job);
      const bool stays = stretch.party && by_clock[*stretch.party] && !job.follows && last_job != nullptr &&
                         job.release - last_job->closed > job.time.length() / 20;
      Anchor from;
      if (before != nullptr && !stays && (last_job != nullptr || !stretch.party)) {
        // A thread can have several jobs open at once.
        from = before->closed <= job.release + jitter ? Anchor{before->close, before->closed}
                                                      : Anchor{before->start, before->started};
      }
      release(stretch, from);
      if (stays) {
        workload_.links.push_back({last_job->close, own.start});
        workload_.parties[*stretch.party].is_by_clock = true;
      }
      before = &own;
      if (stretch.party) last_job = &own;
    }
  }

  const Analysis& analysis_;
  const Trace& trace_;
  const std::map<const TimedJob*, StretchMoments>& moments_;
  Workload& workload_;
  std::map<std::size_t, Anchor> rounds_;  // their ends
  std::uint32_t owner_ = 0;
  std::map<std::pair<std::uint32_t, ThreadKey>, std::uint32_t> previous_;  // by party and thread
};

}  // namespace

void add_releases(const Analysis& analysis, const Ownership& ownership,
                  const std::map<const TimedJob*, StretchMoments>& moments, Workload& workload) {
  ReleaseLinks(analysis, moments, workload).add(ownership);
}

// By the clock, a longer job leaves a pause that is as much shorter; after a pause it makes no difference.
// Where the jobs are too alike to tell, even pauses suggest a clock. So do random arrivals, among which some
// pauses are next to nothing.
bool come_by_clock(std::span<const TimedJob* const> jobs) {
  std::vector<std::pair<double, double>> samples;  // a job's time on the host, and the pause after it
  for (std::size_t i = 1; i < jobs.size(); ++i) {
    if (jobs[i]->follows) continue;
    samples.emplace_back((jobs[i - 1]->close - jobs[i - 1]->release).count(),
                         (jobs[i]->release - jobs[i - 1]->close).count());
  }
  const auto count = static_cast<double>(samples.size());
  if (count < 3) return true;
  double mean_time = 0;
  double mean_pause = 0;
  for (const auto& [time, pause] : samples) {
    mean_time += time / count;
    mean_pause += pause / count;
  }
  if (std::ranges::min(samples, {}, &std::pair<double, double>::second).second < mean_pause / 10) return true;
  double times = 0;
  double pauses = 0;
  double both = 0;
  for (const auto& [time, pause] : samples) {
    times += (time - mean_time) * (time - mean_time);
    pauses += (pause - mean_pause) * (pause - mean_pause);
    both += (time - mean_time) * (pause - mean_pause);
  }
  const bool are_even = pauses / count < mean_pause * mean_pause / 16;
  if (times == 0) return are_even;
  const double slope = both / times;
  const double variance_of_slope = (pauses - (slope * both)) / (count - 2) / times;
  return variance_of_slope > 0.1 ? are_even : slope < -0.5;
}

}  // namespace gpuwait
