#include "analysis/gate/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gate/job_samples.hpp"
#include "analysis/gate/samples.hpp"
#include "analysis/gate/why_open.hpp"
#include "analysis/metrics/measures.hpp"

namespace gpuwait {
namespace {

// Fresh processes differ by this share of the time in which the GPU waits for the host, as a standard
// deviation. docs/gate.md has the measurement.
constexpr double host_noise = 0.03;

// A criterion's statistic over one set of runs. `pooled` is absent if it is not a statistic of samples.
struct Measurement {
  std::optional<Pooled> pooled;
  std::optional<Reading> reading;
};

std::optional<Reading> read_run(const Observation& run, const Criterion& criterion) {
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  if (const std::optional<PointId> point = run.point_with(criterion.point))
    return read_measure(run.analysis(), run.summary(), criterion.measure, *point);
  if (measure == nullptr || !run.trace().points.empty()) return std::nullopt;
  return read_program(run.trace(), run.summary(), *measure);
}

Reading as_share(Reading reading) {
  reading.unit = Unit::ratio;
  reading.share = true;
  reading.estimate.value /= whole_share;
  if (std::optional<ConfidenceInterval>& interval = reading.estimate.interval) {
    for (std::optional<double>* bound : {&interval->low, &interval->high}) {
      if (*bound) *bound = std::clamp(**bound / whole_share, 0.0, 1.0);
    }
  }
  return reading;
}

// Empty if any run lacks the statistic, since the remaining runs would be a biased sample.
Measurement measurement_of(RunSet run_set, const Criterion& criterion, double tail) {
  if (is_sampled(criterion)) {
    const Runs runs = samples_of(run_set, criterion);
    if (std::ranges::any_of(runs, &std::vector<Nanos>::empty)) return {};
    const Pooled pooled(runs, stat_of(criterion));
    const bool lower =
        std::ranges::any_of(run_set, [&](const Observation& run) { return is_lower_bound(run, criterion); });
    Reading reading{pooled.estimate(tail), Unit::nanoseconds, pooled.count(), false, lower};
    if (is_of_jobs(criterion.measure) && pooled.count() == 1) reading.estimate.interval.reset();
    return {pooled, std::get<MetricMeasure>(criterion.measure).as_share ? as_share(reading) : reading};
  }
  Reading all;
  std::vector<Estimate> estimates;
  for (const Observation& run : run_set) {
    const std::optional<Reading> one = read_run(run, criterion);
    if (!one) return {};
    estimates.push_back(one->estimate);
    all = {{}, one->unit, all.samples + one->samples, one->share, all.lower_bound || one->lower_bound};
  }
  const auto [least, greatest] = std::ranges::minmax(estimates, {}, &Estimate::value);
  const Stat stat = stat_of(criterion);
  all.estimate = stat == Stat::min ? least : stat == Stat::max ? greatest : mean_of_runs(estimates, tail);
  return {std::nullopt, all};
}

// The reasons under which the time of one goes, where a run has no evidence for it.
std::vector<Reason> reasons_that_hide(Reason reason, const Trace& trace) {
  using enum Reason;
  const bool lacks_samples = trace.samples.empty();
  if (reason == page_fault && !trace.provenance.evidence.contains(evidence::page_faults))
    return {unknown, compute};
  if (reason == throttled && trace.sm_clocks.empty()) return {unknown, compute};
  if (((reason == gc || reason == gil || reason == cpu_wait || reason == blocked) && lacks_samples) ||
      (reason == input && trace.stacks.empty() && trace.frames.empty()))
    return {unknown, host_code};
  return reason == unknown ? std::vector<Reason>() : std::vector{unknown};
}

// Time that the trace cannot explain may belong to the cause or reason that a budget limits. Says why the
// check is undecided, if adding that time would change its outcome.
std::string why_part_is_unsure(const Check& check, RunSet checked, double tail) {
  Criterion other = check.criterion;
  auto* measure = std::get_if<MetricMeasure>(&other.measure);
  if (measure == nullptr) return "";
  const auto hides_turns = [](const Observation& run) {
    return run.trace().trials.empty() && run.trace().turns.empty();
  };
  if (measure->cause == Cause::time_slice && check.outcome == Outcome::pass &&
      std::ranges::any_of(checked, hides_turns))
    return "the trace has no context switches, so it cannot rule out time slices; record with CUPTI 13.1 or "
           "later, or Nsight";

  Reading with = *check.measured;
  const auto add = [&] {
    const Estimate more = reading_in(checked, other, tail).value_or(Reading{}).estimate;
    with.estimate.value += more.value;
    if (auto& interval = with.estimate.interval; interval && interval->high)
      *interval->high += more.interval.value_or(ConfidenceInterval{}).high.value_or(more.value);
  };
  if (measure->reason) {
    for (const Reason reason : reasons_that_hide(*measure->reason, checked.front().trace())) {
      measure->reason = reason;
      add();
    }
  } else if (measure->cause.value_or(Cause::unknown) != Cause::unknown) {
    measure->cause = Cause::unknown;
    add();
  }
  if (judge(with, {.min = other.min, .max = other.max}) == check.outcome) return "";
  return measure->reason ? "the trace cannot tell this reason from too much of the jobs' other time; a "
                           "recording by gpuwait record, with its samples, tells more"
                         : "too much of its waiting has an unknown cause, which may be this one; gpuwait "
                           "explain says what is missing";
}

void judge_jobs(Check& check, const Measurement& before, const Measurement& after, const Tolerance& tolerance,
                RunSet checked, RunSet baseline, Risk risk) {
  const Criterion& criterion = check.criterion;
  if (stat_of(criterion) != Stat::max) {
    Criterion idle = criterion;
    idle.measure = MetricMeasure{.metric = Metric::idle, .stat = Stat::mean, .as_share = true};
    risk.run_noise = host_noise * before.pooled->value() *
                     reading_in(baseline, idle, usual_tail).value_or(Reading{}).estimate.value;
    check.change = judge_job_time(*before.pooled, *after.pooled, tolerance, risk);
    check.outcome = check.change->outcome;
    if (check.outcome == Outcome::undecided || check.outcome == Outcome::skipped)
      explain_job_time(check, *before.pooled, *after.pooled, usual_tail * risk.alpha_share);
  } else if (std::min(before.pooled->count(), after.pooled->count()) <
             samples_needed(Stat::p50, usual_tail)) {
    check.outcome = Outcome::skipped;
    check.samples_needed = samples_needed(Stat::p50, usual_tail);
    check.reason = fmt::format("too few samples: it takes {} jobs to tell a stall", *check.samples_needed);
  } else {
    check.stalls =
        judge_stalls(samples_of(baseline, criterion), samples_of(checked, criterion), tolerance, risk);
    check.outcome = check.stalls->outcome;
    check.more_runs_can_help = check.outcome == Outcome::undecided;
    if (check.more_runs_can_help) check.reason = "that could be chance; more runs would tell";
  }
}

}  // namespace

Stat stat_of(const Criterion& criterion) {
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  return measure == nullptr ? Stat::value : measure->stat;
}

std::optional<Reading> reading_in(RunSet run_set, const Criterion& criterion, double tail) {
  return measurement_of(run_set, criterion, tail).reading;
}

Check check_budget(const Criterion& criterion, RunSet checked, double alpha_share) {
  Check check{.criterion = criterion, .reason = criterion.obstacle};
  if (!check.reason.empty()) return check;
  check.measured = reading_in(checked, criterion, usual_tail * alpha_share);
  if (!check.measured) {
    check.reason = "not in the trace: " + why_absent(checked, criterion);
    return check;
  }
  check.outcome = judge(*check.measured, {.min = criterion.min, .max = criterion.max});
  if (check.outcome == Outcome::undecided) {
    explain_interval(check, usual_tail * alpha_share);
  } else if (check.reason = why_part_is_unsure(check, checked, usual_tail * alpha_share);
             !check.reason.empty()) {
    check.outcome = Outcome::undecided;
  }
  return check;
}

Check check_change(const Criterion& criterion, const Demands& demands, RunSet checked, RunSet baseline,
                   Risk risk) {
  if (!criterion.obstacle.empty()) return {.criterion = criterion, .reason = criterion.obstacle};
  const Measurement before = measurement_of(baseline, criterion.in_baseline(), usual_tail);
  const Measurement after = measurement_of(checked, criterion, usual_tail * risk.alpha_share);
  Check check{.criterion = criterion, .measured = after.reading, .baseline = before.reading};
  if (!before.pooled) {
    check.reason = "not in the baseline: " + why_absent(baseline, criterion.in_baseline());
    if (!demands.chooses_work() && !criterion.compares_jobs()) check.outcome = Outcome::skipped;
  } else if (!after.pooled) {
    check.reason = "vanished from the trace: " + why_absent(checked, criterion);
  } else if (before.reading->lower_bound) {
    check.reason = std::string("in the baseline ") + overloaded;
  } else if (criterion.compares_periods() && time_between_jobs(baseline, criterion) > 1) {
    check.reason =
        "the baseline spends most of its time between jobs, as a server does that waits for requests";
  } else if (is_of_jobs(criterion.measure)) {
    judge_jobs(check, before, after, demands.tolerance, checked, baseline, risk);
  } else {
    check.change = judge_change(*before.pooled, *after.pooled, demands.tolerance, risk);
    check.outcome = check.change->outcome;
    if (check.outcome == Outcome::pass && after.reading->lower_bound) check.outcome = Outcome::undecided;
    if (check.outcome == Outcome::undecided) explain_interval(check, usual_tail * risk.alpha_share);
  }
  if (criterion.is_detail && check.outcome == Outcome::undecided) check.outcome = Outcome::skipped;
  if (check.outcome == Outcome::skipped) check.more_runs_can_help = false;
  return check;
}

}  // namespace gpuwait
