#include "analysis/replay/what_if.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

#include "analysis/path/bottlenecks.hpp"
#include "analysis/stats/statistics.hpp"

namespace gpuwait {
namespace {

// A model that replays the recording this well is not fitted any further.
constexpr double good_fit = 0.01;
// Only so many owners are tried for a standing that the trace does not state.
constexpr std::size_t most_owners_fitted = 4;
constexpr std::size_t most_ops_fitted_finely = 20'000;
// Past this, replays that would only refine a figure are left out.
constexpr std::size_t most_ops_replayed_often = 300'000;

constexpr std::size_t no_kernel_limit = 4096;
// A fix also changes what no model has, such as caches. Ranges allow for this part of the change, or of the
// predicted time if that is less.
constexpr double side_effects = 0.1;

double ratio(Nanos one, Nanos other) {
  return other == Nanos{} ? 1 : std::chrono::duration<double>(one) / other;
}

Nanos times(Nanos time, double factor) {
  return Nanos(std::llround(static_cast<double>(time.count()) * factor));
}

std::array<Nanos, 3> stats_of(std::vector<Nanos> samples) {
  if (samples.empty()) return {};
  return {std::reduce(samples.begin(), samples.end()) / std::ssize(samples), quantile_of(samples, 500),
          quantile_of(samples, 990)};
}

// The two ends of what the trace leaves open.
Model end_of_range(Model model, bool is_wary) {
  Constants& constants = model.constants;
  if (constants.spread.source == Provided::assumed) constants.spread.value = is_wary ? 0 : 0.5;
  if (constants.pinned_bandwidth.source == Provided::assumed)
    constants.pinned_bandwidth.value *= is_wary ? 0.5 : 1.2;
  constants.graph_latency.value = times(constants.graph_latency.value, is_wary ? 3 : 0.3);
  model.shares_bandwidth = is_wary;
  model.left_over = is_wary ? 0.1 : 0;
  return model;
}

}  // namespace

double Outlook::Figure::error() const { return ratio(replayed, measured) - 1; }
double Outlook::Figure::gain() const { return 1 - ratio(predicted, measured); }

const Outlook* Prediction::of(const JobSet& set) const {
  const auto found = std::ranges::find(outlooks, &set, [](const Outlook& each) { return each.party->set; });
  return found != outlooks.end() && found->is_predicted ? &*found : nullptr;
}

const Outlook* Prediction::worst_off(const JobSet& but) const {
  const Outlook* worst = nullptr;
  for (const Outlook& each : outlooks) {
    if (each.is_predicted && each.party->set != &but &&
        (worst == nullptr || each.mean().gain() < worst->mean().gain()))
      worst = &each;
  }
  return worst;
}

WhatIf::WhatIf(const Analysis& analysis, std::optional<TrialId> trial, const SurveyFacts& survey,
               std::size_t most_ops)
    : analysis_(analysis),
      trial_(trial),
      workload_(workload_of(analysis, trial, survey, most_ops)),
      model_{workload_.constants, std::vector<Model::Standing>(workload_.owners)} {
  if (workload_.parties.empty()) return;
  std::vector<std::vector<Nanos>> samples(workload_.parties.size());
  for (const Workload::Job& job : workload_.jobs) samples[job.party].push_back(job.measured->job_time());
  for (std::vector<Nanos>& each : samples) measured_.push_back(stats_of(std::move(each)));
  unchanged_ = run(model_, {});
  if (unchanged_.was_shared) fit_model();
}

// As TimedJob::job_time.
std::vector<Nanos> WhatIf::job_times(const Replayed& replayed, std::span<const Change> changes) const {
  std::map<JobId, Nanos> lateness;
  if (is_without(changes, Reason::straggler)) {
    for (const PathProfile& profile : analysis_.paths())
      lateness.insert(profile.lateness.begin(), profile.lateness.end());
  }
  const bool has_input = !is_without(changes, Reason::input);
  std::vector<Time> ends;
  std::vector<Nanos> found;
  for (const Workload::Job& job : workload_.jobs) {
    const Interval own = replayed.jobs[ends.size()];
    const TimedJob& measured = *job.measured;
    const Time before =
        job.previous ? ends[*job.previous] : own.start + (measured.time.start - measured.release);
    const Time start = std::max(own.start, before);
    ends.push_back(std::max(own.end, start));
    const Nanos input = job.previous ? std::clamp(start - before - job.apart, Nanos{}, job.input)
                                     : measured.job_time() - measured.time.length();
    const auto late = lateness.find(measured.id);
    Nanos time = std::max(ends.back() - start + (has_input ? input : Nanos{}) -
                              (late == lateness.end() ? Nanos{} : late->second),
                          Nanos{});
    if (is_without(changes, Reason::straggler) && !still_in_step_.empty()) time += still_in_step_[job.party];
    found.push_back(time);
  }
  return found;
}

// Where a change makes one party's jobs end sooner than another's, the other's last jobs have the GPU to
// themselves only because the recording ended.
std::vector<bool> WhatIf::outlasting_jobs(const Replayed& replayed) const {
  std::vector<std::pair<Time, Time>> ends(workload_.parties.size(), {Time::min(), Time::min()});
  for (std::size_t i = 0; i < workload_.jobs.size(); ++i) {
    auto& [measured, in_replay] = ends[workload_.jobs[i].party];
    measured = std::max(measured, workload_.jobs[i].measured->time.end);
    in_replay = std::max(in_replay, replayed.jobs[i].end);
  }
  std::vector<bool> outlasts(workload_.jobs.size());
  for (std::size_t i = 0; i < workload_.jobs.size(); ++i) {
    const Workload::Job& job = workload_.jobs[i];
    for (std::size_t other = 0; other < ends.size() && !outlasts[i]; ++other) {
      outlasts[i] = other != job.party &&
                    workload_.parties[other].device == workload_.parties[job.party].device &&
                    job.measured->release < ends[other].first && replayed.jobs[i].start >= ends[other].second;
    }
  }
  return outlasts;
}

WhatIf::Run WhatIf::run(const Model& model, std::span<const Change> changes) const {
  Model in_force = model;
  if (is_without(changes, Reason::contention)) in_force.constants.kernel_limit.value = no_kernel_limit;
  const Replayed replayed = replay(Setting(analysis_, workload_, in_force, changes));
  Run result{.parties = measured_,
             .left_out = std::vector<std::int64_t>(measured_.size()),
             .is_whole = replayed.is_whole,
             .was_shared = replayed.was_shared};
  if (!replayed.is_whole) return result;
  const std::vector<Nanos> all = job_times(replayed, changes);
  const bool is_apart = has_change(changes, Change::Kind::alone) || is_without(changes, Reason::contention);
  const std::vector<bool> outlasts =
      changes.empty() || is_apart ||
              !(replayed.was_shared || unchanged_.was_shared || !workload_.turns.empty())
          ? std::vector<bool>(all.size())
          : outlasting_jobs(replayed);
  std::vector<std::array<std::vector<Nanos>, 2>> samples(measured_.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    samples[workload_.jobs[i].party].at(outlasts[i] ? 1 : 0).push_back(all[i]);
  for (std::size_t party = 0; party < samples.size(); ++party) {
    auto& [kept, late] = samples[party];
    // The first job is released as it was recorded, which the change may have made an unlikely moment.
    if (std::ssize(kept) > enough_for_tails && result.was_shared && !changes.empty()) {
      const TimedJob& first = *std::ranges::find(workload_.jobs, party, &Workload::Job::party)->measured;
      const Nanos like_the_rest =
          times(first.job_time(), ratio(kept[kept.size() / 2], measured_[party].front()));
      kept.front() =
          std::min(kept.front(), std::max(*std::max_element(kept.begin() + 1, kept.end()), like_the_rest));
    }
    result.left_out[party] = kept.empty() ? 0 : std::ssize(late);
    result.parties[party] = stats_of(std::move(kept.empty() ? late : kept));
  }
  return result;
}

double WhatIf::worst_error(const Run& run) const {
  double worst = run.is_whole ? 0 : 1;
  for (std::size_t party = 0; party < measured_.size(); ++party) {
    if (!workload_.parties[party].is_other_work)
      worst = std::max(worst, std::abs(ratio(run.parties[party].front(), measured_[party].front()) - 1));
  }
  return worst;
}

void WhatIf::adopt_best(const std::vector<Model>& models, double improvement) {
  double least = worst_error(unchanged_) / improvement;
  std::vector<std::future<Run>> runs;
  runs.reserve(models.size());
  for (const Model& model : models) runs.push_back(std::async([&] { return run(model, {}); }));
  std::vector<Run> done;
  done.reserve(runs.size());
  for (std::future<Run>& each : runs) done.push_back(each.get());
  for (std::size_t i = 0; i < models.size(); ++i) {
    if (worst_error(done[i]) >= least) continue;
    std::tie(model_, unchanged_) = std::tie(models[i], done[i]);
    least = worst_error(unchanged_) - good_fit;
  }
}

// A trace does not say how evenly blocks end, and may not state a priority or a partition. Another answer
// than the usual one is taken only if the recording then replays far better.
void WhatIf::fit_model() {
  if (worst_error(unchanged_) > 3 * most_replay_error) {
    std::vector<Model> models;
    for (std::uint32_t party = 0; party < measured_.size() && models.size() < 2 * most_owners_fitted;
         ++party) {
      if (ratio(unchanged_.parties[party].front(), measured_[party].front()) < 1 + most_replay_error)
        continue;
      for (const Model::Standing standing : {Model::Standing::more_urgent, Model::Standing::own_sms}) {
        Model& model = models.emplace_back(model_);
        for (const Workload::Job& job : workload_.jobs) {
          if (job.party == party) model.standings[job.owner] = standing;
        }
      }
    }
    adopt_best(models, 4);
  }
  if (worst_error(unchanged_) >
      (workload_.works.size() < most_ops_replayed_often ? good_fit : most_replay_error / 2)) {
    std::vector<Model> models;
    const bool is_small = workload_.works.size() < most_ops_fitted_finely;
    for (const double spread :
         is_small ? std::vector{0.0, 0.02, 0.03, 0.01, 0.005, 0.015, 0.025, 0.035, 0.05, 0.07, 0.1, 0.2}
                  : std::vector{0.0, 0.1})
      models.emplace_back(model_).constants.spread = {spread, Provided::by_trace};
    adopt_best(models, 1.5);
  }
}

// Each model's prediction is corrected by its own error with no change.
void WhatIf::add_ranges(Prediction& prediction, const Run& changed) {
  const bool was_shared = changed.was_shared || unchanged_.was_shared;
  const bool is_open = was_shared || std::ranges::any_of(prediction.changes, [](const Change& each) {
                         return !each.takes_name() && !each.takes_pattern();
                       });
  if (!is_open) return;
  std::array<std::future<Run>, 2> ends;
  for (std::size_t end = 0; end < ends.size(); ++end) {
    ends.at(end) = std::async([&, end] {
      const Model model = end_of_range(model_, end == 1);
      if (!unchanged_at_ends_.at(end))
        unchanged_at_ends_.at(end) = unchanged_.was_shared && workload_.works.size() < most_ops_replayed_often
                                         ? run(model, {})
                                         : unchanged_;
      return run(model, prediction.changes);
    });
  }
  for (std::size_t end = 0; end < ends.size(); ++end) {
    const Run at_end = ends.at(end).get();
    for (std::size_t party = 0; party < measured_.size() && at_end.is_whole; ++party) {
      for (std::size_t stat = 0; Outlook::Figure & figure : prediction.outlooks[party].figures) {
        const Nanos value =
            times(figure.measured,
                  ratio(at_end.parties[party].at(stat), unchanged_at_ends_.at(end)->parties[party].at(stat)));
        std::tie(figure.low, figure.high) =
            std::pair(std::min(figure.low, value), std::max(figure.high, value));
        ++stat;
      }
    }
  }
}

// Without its waits a rank runs on by itself, but the stages of a pipeline would still wait for each other.
// So no more is gained than the late rank has to give, which its bottleneck says.
void WhatIf::limit_straggler_gain() {
  const Run free = run(model_, std::array{Change{.reason = Reason::straggler}});
  still_in_step_.assign(measured_.size(), Nanos{});
  for (std::size_t party = 0; party < measured_.size(); ++party) {
    const auto profile =
        std::ranges::find(analysis_.paths(), workload_.parties[party].set, &PathProfile::set);
    if (profile == analysis_.paths().end()) continue;
    const auto straggler = std::ranges::find(profile->bottlenecks, Reason::straggler, &Bottleneck::reason);
    const Nanos most = straggler == profile->bottlenecks.end() ? Nanos{} : straggler->gain;
    still_in_step_[party] =
        std::max(unchanged_.parties[party].front() - free.parties[party].front() - most, Nanos{});
  }
}

Prediction WhatIf::predict(std::vector<Change> changes) {
  Prediction prediction{.changes = std::move(changes)};
  for (std::size_t party = 0; party < measured_.size(); ++party) {
    Outlook& outlook = prediction.outlooks.emplace_back(Outlook{.party = &workload_.parties[party]});
    for (std::size_t stat = 0; stat < outlook.figures.size(); ++stat)
      outlook.figures.at(stat) = {measured_[party].at(stat), unchanged_.parties[party].at(stat)};
  }
  for (const Workload::Job& job : workload_.jobs) ++prediction.outlooks[job.party].jobs;
  prediction.obstacle = obstacle_to(analysis_, workload_, model_, prediction.changes);
  if (!prediction.obstacle && worst_error(unchanged_) > most_replay_error)
    prediction.obstacle = unchanged_.is_whole ? Obstacle::replay_is_off : Obstacle::cycle;
  if (prediction.obstacle) return prediction;

  if (is_without(prediction.changes, Reason::straggler) && still_in_step_.empty()) limit_straggler_gain();
  // This comes first, on one thread: it has the analysis work out whatever the changes need of it.
  const Run changed = prediction.changes.empty() ? unchanged_ : run(model_, prediction.changes);
  if (!changed.is_whole) return {prediction.changes, prediction.outlooks, Obstacle::cycle};
  for (std::size_t party = 0; party < measured_.size(); ++party) {
    Outlook& outlook = prediction.outlooks[party];
    outlook.is_predicted = std::abs(outlook.mean().error()) <= most_replay_error;
    outlook.jobs_left_out = changed.left_out[party];
    for (std::size_t stat = 0; Outlook::Figure & figure : outlook.figures)
      figure.low = figure.high = figure.predicted =
          times(figure.measured, ratio(changed.parties[party].at(stat++), figure.replayed));
  }
  if (!prediction.changes.empty()) add_ranges(prediction, changed);
  for (Outlook& outlook : prediction.outlooks) {
    for (Outlook::Figure& figure : outlook.figures) {
      const double moved = std::abs(ratio(figure.measured, figure.predicted) - 1);
      const double doubt = std::min(std::abs(figure.error()), 0.5) + (side_effects * std::min(moved, 1.0));
      std::tie(figure.low, figure.high) =
          std::pair(times(figure.low, 1 - doubt), times(figure.high, 1 + doubt));
    }
  }
  if (has_change(prediction.changes, Change::Kind::alone)) {
    const Setting setting(analysis_, workload_, model_, prediction.changes);
    std::vector<bool> is_there(measured_.size());
    for (const Workload::Job& job : workload_.jobs)
      is_there[job.party] = is_there[job.party] || setting.gpu_of(job.owner) != 0;
    for (std::size_t party = 0; party < measured_.size(); ++party)
      prediction.outlooks[party].is_predicted = prediction.outlooks[party].is_predicted && is_there[party];
  }
  prediction.premises = premises_of(analysis_, workload_, model_, prediction.changes,
                                    changed.was_shared || unchanged_.was_shared);
  return prediction;
}

}  // namespace gpuwait
