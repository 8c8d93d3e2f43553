#include "analysis/gate/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/gate/job_samples.hpp"
#include "analysis/gate/samples.hpp"

namespace gpuwait {
namespace {

// There are four checks for each name of a kernel, and a program can have many thousands of rare ones.
constexpr std::int64_t most_skipped_listed = 15'000;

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

// Whether it is the one check of a kernel that is listed however many there are.
bool stands_for_kernel(const Check& check) {
  const auto& measure = std::get<MetricMeasure>(check.criterion.measure);
  return measure.metric == Metric::duration && measure.stat == Stat::p50;
}

// Jobs cannot pass on their tails alone. If neither their mean nor their median was judged, the mean is
// undecided.
void require_typical_job(std::vector<Check>& checks) {
  for (Check& check : checks) {
    if (!check.criterion.compares_jobs() || stat_of(check.criterion) != Stat::mean ||
        check.outcome != Outcome::skipped)
      continue;
    const auto vouches = [&](const Check& other) {
      return other.criterion.compares_jobs() &&
             other.criterion.selector.value().text == check.criterion.selector.value().text &&
             vouches_for_jobs(stat_of(other.criterion)) && other.outcome != Outcome::skipped;
    };
    if (std::ranges::none_of(checks, vouches)) check.outcome = Outcome::undecided;
  }
}

void add_standing(Judgement& judgement) {
  const std::vector<Check>& checks = judgement.checks;
  const auto any = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome) > 0; };
  // A baseline with which neither jobs nor any tail could be compared must not pass on the strength of
  // budgets.
  const auto is_compared = [](const Check& check) { return !check.criterion.is_budget(); };
  const bool compared =
      std::ranges::none_of(checks, is_compared) || std::ranges::any_of(checks, [&](const Check& check) {
        return is_compared(check) && check.outcome == Outcome::pass &&
               (check.criterion.compares_jobs() || stat_of(check.criterion) == Stat::p99);
      });
  if (any(Outcome::fail)) {
    judgement.standing = {Outcome::fail};
  } else if (any(Outcome::pass) && compared && !any(Outcome::undecided)) {
    judgement.standing = {Outcome::pass};
  } else {
    judgement.standing = {Outcome::undecided, std::ranges::any_of(checks, &Check::more_runs_can_help)};
    if (!judgement.doubts.empty()) {
      judgement.why_open =
          "No verdict may rest on data that is in doubt. Record it again, whole and on a GPU that nothing "
          "else uses.";
    } else if (!any(Outcome::undecided)) {
      judgement.why_open =
          "The trace and the baseline have no work in common. Check that they are of the same scenario or "
          "program, or record a new baseline.";
    }
  }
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
    const double value = reading_in({&run, 1}, criterion, usual_tail).value_or(Reading{}).estimate.value;
    badness.push_back(too_low ? -value : value);
  }
  return std::ranges::max_element(badness) - badness.begin();
}

void add_changes(Judgement& judgement, const Demands& demands, RunSet checked, RunSet baseline,
                 double alpha_share) {
  // A program's details together take as much of the risk as one figure of its jobs.
  const auto is_minor = [](const Criterion& each) { return each.is_detail && !each.compares_periods(); };
  int main = 0;
  int details = 0;
  visit_baseline_criteria(demands, checked, baseline,
                          [&](const Criterion& each) { ++(is_minor(each) ? details : main); });
  // Growing would hold two copies at once.
  judgement.checks.reserve(judgement.checks.size() + main + details);
  main += details > 0 ? 1 : 0;
  std::int64_t skipped = 0;
  visit_baseline_criteria(demands, checked, baseline, [&](const Criterion& criterion) {
    const Risk risk{is_minor(criterion) ? main * details : main, alpha_share};
    Check check = check_together_or_apart(
        checked, [&](RunSet runs) { return check_change(criterion, demands, runs, baseline, risk); });
    if (check.outcome == Outcome::skipped && !stands_for_kernel(check) && ++skipped > most_skipped_listed) {
      ++judgement.unlisted;
    } else {
      judgement.checks.push_back(std::move(check));
    }
  });
  require_typical_job(judgement.checks);
}

Judgement judge_all(const std::vector<Criterion>& budgets, const Demands& demands, RunSet checked,
                    RunSet baseline, double alpha_share) {
  Judgement judgement{.differences = differences_between(checked, baseline)};
  for (const Criterion& criterion : budgets)
    judgement.checks.push_back(check_together_or_apart(
        checked, [&](RunSet runs) { return check_budget(criterion, runs, alpha_share); }));
  add_changes(judgement, demands, checked, baseline, alpha_share);

  for (const std::string& doubt : doubts_about(checked))
    judgement.doubts.push_back("The trace " + doubt + '.');
  for (const std::string& doubt : doubts_about(baseline))
    judgement.doubts.push_back("The baseline " + doubt + '.');
  if (lack_different_ranks(checked, baseline))
    judgement.doubts.emplace_back(
        "The runs do not have the same ranks. --baseline takes one file or folder: put each run's files in a "
        "folder, and give that.");
  for (Check& check : judgement.checks) {
    if (judgement.doubts.empty() || check.outcome == Outcome::skipped) continue;
    check.outcome = Outcome::undecided;
    check.reason = "the data is in doubt";
    check.more_runs_can_help = false;
  }
  add_standing(judgement);
  judgement.worst_run = worst_run_of(judgement, checked);
  return judgement;
}

// The mean of a program's jobs gets its reasons whatever its outcome.
void add_reasons(Check& check, RunSet checked, RunSet baseline) {
  const Criterion& criterion = check.criterion;
  const Stat stat = stat_of(criterion);
  if (std::get<MetricMeasure>(criterion.measure).metric == Metric::job_period) {
    if (const auto pause =
            check.outcome == Outcome::fail ? largest_pause_in(criterion, checked) : std::nullopt)
      check.pause = *pause;
    return;
  }
  const bool is_lead = criterion.compares_jobs() && stat == Stat::mean && check.measured && check.baseline;
  if (!is_lead && check.outcome != Outcome::fail && check.stalls.value_or(Stalls{}).count == 0) return;
  if (criterion.is_budget()) baseline = {};
  // Stalls are held against a typical job of the baseline.
  Band now = check.stalls ? Band{check.stalls->shortest, Nanos::max()}
                          : band_of(samples_of(checked, criterion), stat);
  if (std::get<MetricMeasure>(criterion.measure).as_share) now = {Nanos{}, Nanos::max()};
  check.reasons = blame_reasons(criterion, checked, now, baseline,
                                band_of(samples_of(baseline, criterion), check.stalls ? Stat::p50 : stat));
}

}  // namespace

Judgement judge_runs(const Demands& demands, RunSet checked, RunSet baseline, double alpha_share) {
  Judgement judgement =
      judge_all(budget_criteria(demands, checked, baseline), demands, checked, baseline, alpha_share);
  for (Check& check : judgement.checks) {
    const Criterion& criterion = check.criterion;
    const bool too_low = check.measured && criterion.min && check.measured->estimate.value < *criterion.min;
    if (is_of_jobs(criterion.measure)) {
      // A share is too low because something else takes the time.
      if (!too_low || std::get<MetricMeasure>(criterion.measure).as_share)
        add_reasons(check, checked, baseline);
    } else if (check.outcome == Outcome::fail && !too_low) {
      check.causes = blame(criterion, checked, criterion.is_budget() ? RunSet() : baseline);
    }
  }
  return judgement;
}

Judgement compare_runs(const Demands& demands, RunSet checked, RunSet baseline) {
  Judgement judgement = judge_all({}, demands, checked, baseline, 1);
  for (Check& check : judgement.checks) {
    if (is_of_jobs(check.criterion.measure)) {
      add_reasons(check, checked, baseline);
    } else if (stat_of(check.criterion) == Stat::p50 && check.measured && check.baseline) {
      Criterion mean = check.criterion;
      std::get<MetricMeasure>(mean.measure).stat = Stat::mean;
      check.causes = blame(mean, checked, baseline);
    }
  }
  return judgement;
}

}  // namespace gpuwait
