#include "analysis/gate/gate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/gate/samples.hpp"
#include "analysis/metrics/measures.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

constexpr const char* overloaded =
    "the task was overloaded or outlasted the others, so this is only a lower bound";

// A criterion's statistic over one set of runs. `pooled` is absent if it is not a statistic of samples.
struct Measurement {
  std::optional<Pooled> pooled;
  std::optional<Reading> reading;

  [[nodiscard]] std::int64_t samples() const { return reading ? reading->samples : 0; }
};

// There are four checks for each name of a kernel, and a program can have many thousands of rare ones.
constexpr std::int64_t most_skipped_listed = 15'000;

Stat stat_of(const Criterion& criterion) {
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  return measure == nullptr ? Stat::value : measure->stat;
}

std::optional<Reading> read_run(const Observation& run, const Criterion& criterion) {
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  if (const std::optional<PointId> point = run.point_with(criterion.point))
    return read_measure(run.analysis(), run.summary(), criterion.measure, *point);
  if (measure == nullptr || !run.trace().points.empty()) return std::nullopt;
  return read_program(run.trace(), run.summary(), *measure);
}

// Empty if any run lacks the statistic, since the remaining runs would be a biased sample.
Measurement measurement_of(RunSet run_set, const Criterion& criterion, double tail) {
  if (is_sampled(criterion)) {
    const Runs runs = samples_of(run_set, criterion);
    if (std::ranges::any_of(runs, &std::vector<Nanos>::empty)) return {};
    const Pooled pooled(runs, stat_of(criterion));
    const bool lower =
        std::ranges::any_of(run_set, [&](const Observation& run) { return is_lower_bound(run, criterion); });
    return {pooled, Reading{pooled.estimate(tail), Unit::nanoseconds, pooled.count(), false, lower}};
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

std::string why_absent(const Observation& run, const Criterion& criterion) {
  const Trace& trace = run.trace();
  const std::optional<PointId> point = run.point_with(criterion.point);
  if (!point && (!trace.points.empty() || !criterion.point.empty())) return "it has no such point";
  if (point && trace.points[*point].skipped) return "the point was skipped: " + *trace.points[*point].skipped;
  if (point && !trial_at(trace, *point)) return "the run ended before this point";
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  if (measure != nullptr && measure->subject && !point)
    return "a recorded program has no tasks; name a kernel or a range";
  if (criterion.selector) {
    return criterion.selector->kind == Selector::Kind::range ? "no range of this name has that metric"
                                                             : "no kernel matches that has that metric";
  }
  return measure != nullptr && measure->subject ? "no such task or step has that metric"
                                                : "it has no such measurement";
}

std::string too_few(std::string_view whose, std::int64_t samples, Stat stat, std::int64_t needed) {
  return fmt::format("too few samples: {} needs {}, and the {} has {}", name_of(stat), format_count(needed),
                     whose, format_count(samples));
}

// Says why a check whose figures were measured is undecided.
void add_reason(Check& check, double tail) {
  const Stat stat = stat_of(check.criterion);
  const std::int64_t of_baseline = samples_needed(stat, usual_tail);
  const std::int64_t of_trace = samples_needed(stat, tail);
  if (check.baseline && check.baseline->samples < of_baseline) {
    check.samples_needed = of_baseline;
    check.reason = too_few("baseline", check.baseline->samples, stat, of_baseline);
  } else if (check.measured->lower_bound) {
    check.reason = overloaded;
  } else if (check.measured->samples < of_trace) {
    check.samples_needed = of_trace;
    check.reason = too_few("trace", check.measured->samples, stat, of_trace);
    check.more_runs_can_help = true;
  } else {
    check.reason = check.baseline
                       ? "the interval does not rule out twice the tolerance; longer runs of both narrow it"
                       : "the interval reaches past the limit; a longer run narrows it";
    check.more_runs_can_help = true;
  }
}

// Waits of unknown cause may belong to the cause that a budget limits. Says why the check is undecided, if
// adding them would change its outcome.
std::string why_cause_is_unsure(const Check& check, RunSet checked, double tail) {
  Criterion unknown = check.criterion;
  auto* measure = std::get_if<MetricMeasure>(&unknown.measure);
  if (measure == nullptr || measure->cause.value_or(Cause::unknown) == Cause::unknown) return "";
  const auto hides_turns = [](const Observation& run) {
    return run.trace().trials.empty() && run.trace().turns.empty();
  };
  if (measure->cause == Cause::time_slice && check.outcome == Outcome::pass &&
      std::ranges::any_of(checked, hides_turns))
    return "the trace has no context switches, so it cannot rule out time slices";

  measure->cause = Cause::unknown;
  const Estimate more = measurement_of(checked, unknown, tail).reading.value_or(Reading{}).estimate;
  Reading with = *check.measured;
  with.estimate.value += more.value;
  if (auto& interval = with.estimate.interval; interval && interval->high)
    *interval->high += more.interval.value_or(ConfidenceInterval{}).high.value_or(more.value);
  if (judge(with, {.min = unknown.min, .max = unknown.max}) == check.outcome) return "";
  return "too much of its waiting has an unknown cause, which may be this one; gpuwait explain says what is "
         "missing";
}

Check check_budget(const Criterion& criterion, RunSet checked, double alpha_share) {
  Check check{.criterion = criterion, .reason = criterion.obstacle};
  if (!check.reason.empty()) return check;
  check.measured = measurement_of(checked, criterion, usual_tail * alpha_share).reading;
  if (!check.measured) {
    check.reason = "not in the trace: " + why_absent(checked.back(), criterion);
    return check;
  }
  check.outcome = judge(*check.measured, {.min = criterion.min, .max = criterion.max});
  if (check.outcome == Outcome::undecided) {
    add_reason(check, usual_tail * alpha_share);
  } else if (check.reason = why_cause_is_unsure(check, checked, usual_tail * alpha_share);
             !check.reason.empty()) {
    check.outcome = Outcome::undecided;
  }
  return check;
}

Check check_change(const Criterion& criterion, const Demands& demands, RunSet checked, RunSet baseline,
                   const Risk& risk) {
  const Measurement before = measurement_of(baseline, criterion, usual_tail);
  const Measurement after = measurement_of(checked, criterion, usual_tail * risk.alpha_share);
  Check check{.criterion = criterion, .measured = after.reading, .baseline = before.reading};
  const bool chosen = !demands.tasks.empty() || !demands.selectors.empty();
  if (!before.pooled) {
    check.reason = "not in the baseline: " + why_absent(baseline.back(), criterion);
    if (!chosen) check.outcome = Outcome::skipped;
    return check;
  }
  if (!after.pooled) {
    check.reason = "vanished from the trace: " + why_absent(checked.back(), criterion);
  } else if (before.reading->lower_bound) {
    check.reason = std::string("in the baseline ") + overloaded;
  } else {
    check.change = judge_change(*before.pooled, *after.pooled, demands.tolerance, risk);
    check.outcome = check.change->outcome;
    if (check.outcome == Outcome::pass && after.reading->lower_bound) check.outcome = Outcome::undecided;
    if (check.outcome == Outcome::undecided) add_reason(check, usual_tail * risk.alpha_share);
  }
  // A rare kernel does not hold up the verdict, unless require_coverage finds that it matters.
  const bool is_rare =
      !chosen && criterion.selector && before.samples() < samples_needed(Stat::p99, usual_tail);
  if (is_rare && check.outcome == Outcome::undecided) {
    check.outcome = Outcome::skipped;
    check.more_runs_can_help = false;
  }
  return check;
}

// Runs that differ much have a wide interval together, even if each is far too slow. So a check that they
// leave undecided together fails if each of them fails it alone.
Check check_together_or_apart(RunSet runs, const std::function<Check(RunSet)>& check_of) {
  Check check = check_of(runs);
  const auto fails = [&](const Observation& run) { return check_of({&run, 1}).outcome == Outcome::fail; };
  const bool is_open = check.outcome == Outcome::undecided || check.outcome == Outcome::skipped;
  if (is_open && runs.size() > 1 && check.measured && std::ranges::all_of(runs, fails)) {
    check.outcome = Outcome::fail;
    check.reason = "every run fails by itself";
    check.samples_needed.reset();
  }
  return check;
}

Standing standing_of(const std::vector<Check>& checks) {
  const auto any = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome) > 0; };
  if (any(Outcome::fail)) return {Outcome::fail};
  // A baseline with which no tail could be compared must not pass on the strength of medians or budgets.
  const auto is_compared = [](const Check& check) { return !check.criterion.is_budget(); };
  const bool compared =
      std::ranges::none_of(checks, is_compared) || std::ranges::any_of(checks, [&](const Check& check) {
        return is_compared(check) && check.outcome == Outcome::pass && stat_of(check.criterion) == Stat::p99;
      });
  if (any(Outcome::pass) && compared && !any(Outcome::undecided)) return {Outcome::pass};
  return {Outcome::undecided, std::ranges::any_of(checks, &Check::more_runs_can_help)};
}

std::size_t worst_run_of(const Judgement& judgement, RunSet checked) {
  const auto check = std::ranges::find(judgement.checks, judgement.standing.outcome, &Check::outcome);
  const auto is_doubtful = [](const Observation& run) { return !doubts_about({&run, 1}).empty(); };
  if (const auto run = std::ranges::find_if(checked, is_doubtful); run != checked.end())
    return run - checked.begin();
  if (checked.size() == 1 || check == judgement.checks.end()) return checked.size() - 1;
  const Criterion& criterion = check->criterion;
  const bool too_low = check->measured && criterion.min && check->measured->estimate.value < *criterion.min;
  std::vector<double> badness;
  for (const Observation& run : checked) {
    const double value =
        measurement_of({&run, 1}, criterion, usual_tail).reading.value_or(Reading{}).estimate.value;
    badness.push_back(too_low ? -value : value);
  }
  return std::ranges::max_element(badness) - badness.begin();
}

Judgement judge_all(const std::vector<Criterion>& budgets, const Demands& demands, RunSet checked,
                    RunSet baseline, double alpha_share) {
  Judgement judgement{.differences = differences_between(checked, baseline)};
  for (const Criterion& criterion : budgets)
    judgement.checks.push_back(check_together_or_apart(
        checked, [&](RunSet runs) { return check_budget(criterion, runs, alpha_share); }));
  Risk risk{0, alpha_share};
  visit_baseline_criteria(demands, checked, baseline, [&](const Criterion&) { ++risk.comparisons; });
  judgement.checks.reserve(budgets.size() + risk.comparisons);  // growing would hold two copies at once
  std::int64_t skipped = 0;
  visit_baseline_criteria(demands, checked, baseline, [&](const Criterion& criterion) {
    Check check = check_together_or_apart(
        checked, [&](RunSet runs) { return check_change(criterion, demands, runs, baseline, risk); });
    if (check.outcome == Outcome::skipped && !stands_for_kernel(check) && ++skipped > most_skipped_listed) {
      ++judgement.unlisted;
    } else {
      judgement.checks.push_back(std::move(check));
    }
  });
  require_coverage(judgement.checks, checked);
  require_coverage(judgement.checks, baseline);

  for (const std::string& doubt : doubts_about(checked))
    judgement.doubts.push_back("The trace " + doubt + '.');
  for (const std::string& doubt : doubts_about(baseline))
    judgement.doubts.push_back("The baseline " + doubt + '.');
  for (Check& check : judgement.checks) {
    if (judgement.doubts.empty() || check.outcome == Outcome::skipped) continue;
    check.outcome = Outcome::undecided;
    check.reason = "the data is in doubt";
    check.more_runs_can_help = false;
  }
  judgement.standing = standing_of(judgement.checks);
  judgement.worst_run = worst_run_of(judgement, checked);
  return judgement;
}

}  // namespace

Judgement judge_runs(const Demands& demands, RunSet checked, RunSet baseline, double alpha_share) {
  Judgement judgement =
      judge_all(budget_criteria(demands, checked, baseline), demands, checked, baseline, alpha_share);
  for (Check& check : judgement.checks) {
    const Criterion& criterion = check.criterion;
    if (check.outcome != Outcome::fail || (criterion.min && check.measured->estimate.value < *criterion.min))
      continue;
    check.causes = blame(criterion, checked, criterion.is_budget() ? RunSet() : baseline);
  }
  return judgement;
}

Judgement compare_runs(const Demands& demands, RunSet checked, RunSet baseline) {
  Judgement judgement = judge_all({}, demands, checked, baseline, 1);
  for (Check& check : judgement.checks) {
    if (stat_of(check.criterion) != Stat::p50 || !check.measured || !check.baseline) continue;
    Criterion mean = check.criterion;
    std::get<MetricMeasure>(mean.measure).stat = Stat::mean;
    check.causes = blame(mean, checked, baseline);
  }
  return judgement;
}

}  // namespace gpuwait
