#include "analysis/gate/job_change.hpp"

#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuwait {
namespace {

// A coarse pass rules out so many times the tolerance, where a plain one rules out twice.
constexpr double coarsest = 4;
constexpr std::int64_t fewest_for_coarse = 20;
// Until a baseline has enough runs to show it, processes are taken to differ by this share of the tolerance.
constexpr double least_process_noise = 0.2;
// A stall exceeds the baseline's median by this share of it at least.
constexpr double least_stall = 0.25;
// Two stalls are alike if one is less than so many times the other.
constexpr double alike = 1.5;
// Stalls that are this unlikely to be chance hold up a pass.
constexpr double suspicious = 0.002;
// So do these, if they add to the mean and the baseline has none like them.
constexpr double suspicious_if_costly = 0.02;
// The sets of stalls that are tried overlap so much that they count as about so many tests.
constexpr double sets_tried = 3;
constexpr std::size_t most_stalls_tried = 200;

bool has_single_jobs(const Pooled& side) {
  return side.count() == side.runs() && side.count() < samples_needed(Stat::p50, usual_tail);
}

// One or more jobs in a row that stand out.
struct Stall {
  double lost = 0;  // beyond the usual, in all
  double longest = 0;
  int jobs = 0;
};

// Those that lose most come first.
std::vector<Stall> stalls_in(const Runs& runs, double usual, double floor) {
  std::vector<Stall> stalls;
  for (const std::vector<Nanos>& run : runs) {
    bool is_above = false;
    for (const Nanos sample : run) {
      const auto value = static_cast<double>(sample.count());
      if (value > usual + floor && !is_above) stalls.emplace_back();
      is_above = value > usual + floor;
      if (is_above)
        stalls.back() = {stalls.back().lost + value - usual, std::max(stalls.back().longest, value),
                         stalls.back().jobs + 1};
    }
  }
  std::ranges::sort(stalls, std::greater{}, &Stall::lost);
  return stalls;
}

// That `count` stalls of at least `lost` each are the trace's by chance, if `odds` are its samples to the
// baseline's.
double chance_of(std::size_t count, double lost, bool gets_credit, std::span<const Stall> old_stalls,
                 double floor, double odds) {
  double least = 1;
  for (std::size_t old = 0; old <= std::min(old_stalls.size(), count);
       old = std::max<std::size_t>(2 * old, 1)) {
    const double times = lost / (old < old_stalls.size() ? old_stalls[old].lost : floor);
    if (times < alike) continue;
    least = std::min(least, boost::math::ibeta(static_cast<double>(count), static_cast<double>(old + 1),
                                               odds / (odds + (gets_credit ? times : 1))));
  }
  return least;
}

// One long hiccup of the baseline outweighs a stretch of slow jobs, but does not account for so many.
Stalls slow_stretches(std::span<const Stall> stalls, std::span<const Stall> old_stalls, double odds) {
  constexpr double times_as_many = 4;
  const auto jobs_in = [](std::span<const Stall> some) {
    return std::transform_reduce(some.begin(), some.end(), 0, std::plus{}, std::mem_fn(&Stall::jobs));
  };
  const auto longest = std::ranges::max_element(stalls, {}, &Stall::jobs);
  if (stalls.empty() || longest->jobs < times_as_many * std::max(odds, 1.0) * (jobs_in(old_stalls) + 1))
    return {};
  return {Outcome::undecided, 1, 0, Nanos(std::llround(longest->longest)), longest->jobs};
}

}  // namespace

JudgedChange judge_job_time(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                            const Risk& risk) {
  const bool vouches = vouches_for_jobs(baseline.stat());
  if (has_single_jobs(baseline) || has_single_jobs(checked)) {
    JudgedChange change{
        {checked.value() - baseline.value()}, tolerance.of(baseline.value()), Outcome::skipped};
    if (baseline.stat() == Stat::mean)
      change.outcome = change.difference.value > change.tolerance ? Outcome::fail : Outcome::pass;
    return change;
  }
  Risk of_processes = risk;
  of_processes.run_noise = std::max(risk.run_noise, least_process_noise * tolerance.of(baseline.value()));
  JudgedChange change = judge_change(baseline, checked, tolerance, of_processes);
  const double rise = change.difference.value;
  // So few jobs give no useful interval, but must not do better than a single one.
  if (baseline.stat() == Stat::mean &&
      std::min(baseline.count(), checked.count()) < samples_needed(Stat::p50, usual_tail) &&
      checked.nth_largest(checked.count()) - baseline.nth_largest(1) > 2 * change.tolerance)
    change.outcome = Outcome::fail;
  const ConfidenceInterval interval = change.difference.interval.value();
  const bool looks_worse = rise > change.tolerance && interval.low > (vouches ? 0 : change.tolerance);
  if (change.outcome != Outcome::undecided || looks_worse) return change;

  // With a wider margin than the tolerance, even an unchanged run of the same length would often be
  // undecided.
  const Margins own = baseline.margins(usual_tail);
  const bool is_vague = !own.below || !own.above || std::max(*own.below, *own.above) > change.tolerance;
  const std::int64_t jobs = std::min(baseline.count(), checked.count());
  const double most_rise =
      jobs >= samples_needed(Stat::p99, usual_tail) ? change.tolerance : change.tolerance / 4;
  if (vouches && is_vague && jobs >= fewest_for_coarse && rise <= most_rise && interval.high &&
      *interval.high < coarsest * change.tolerance) {
    change.outcome = Outcome::pass;
  } else if (!vouches || is_vague ||
             checked.count() < samples_needed(baseline.stat(), usual_tail * risk.alpha_share)) {
    change.outcome = Outcome::skipped;
  }
  return change;
}

// Takes the tail to be no heavier than that in which an excess of twice the size is half as frequent. If the
// baseline has b peaks above some height and the trace a above c times that, each of those a + b is then the
// trace's with odds of at most its samples to c times the baseline's.
Stalls judge_stalls(const Runs& baseline, const Runs& checked, const Tolerance& tolerance, const Risk& risk) {
  const Pooled then(baseline, Stat::p50);
  const Pooled now(checked, Stat::p50);
  // If all jobs are slower, that is for the other figures to say.
  const double usual = std::max(then.value(), now.value());
  const double floor = std::max(least_stall * usual, 2 * tolerance.of(usual));
  const std::vector<Stall> old_stalls = stalls_in(baseline, then.value(), floor);
  const std::vector<Stall> stalls = stalls_in(checked, usual, floor);
  const auto samples = static_cast<double>(now.count());

  Stalls found;
  double least_chance = 1;
  Stall all{.longest = INFINITY};  // with the least of their longest jobs
  for (std::size_t count = 1; count <= std::min(stalls.size(), most_stalls_tried); ++count) {
    const Stall& least = stalls[count - 1];
    all = {all.lost + least.lost, std::min(all.longest, least.longest), all.jobs + least.jobs};
    // Their size says nothing if the baseline has such stalls too. Nor does it if they cost little: they can
    // be the machine's own hiccups, which do not follow from the shorter jobs.
    const auto is_like_them = [&](const Stall& old) {
      return old.lost * alike > least.lost && old.lost < stalls[0].lost * alike * alike;
    };
    const bool gets_credit =
        all.lost > samples * tolerance.of(usual) / 5 && std::ranges::none_of(old_stalls, is_like_them);
    const double chance = chance_of(count, least.lost, gets_credit, old_stalls, floor,
                                    samples / static_cast<double>(then.count()));
    if (chance >= std::min(least_chance, gets_credit ? suspicious_if_costly : suspicious)) continue;
    least_chance = chance;
    found = {.outcome = chance * sets_tried < risk.false_alarms() ? Outcome::fail : Outcome::undecided,
             .count = static_cast<std::int64_t>(count),
             .in_baseline = std::ranges::count_if(
                 old_stalls, [&](const Stall& old) { return old.lost >= least.lost; }),
             .shortest = Nanos(std::llround(all.longest)),
             .jobs = all.jobs};
  }
  return found.count > 0 ? found
                         : slow_stretches(stalls, old_stalls, samples / static_cast<double>(then.count()));
}

}  // namespace gpuwait
