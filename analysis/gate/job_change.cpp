#include "analysis/gate/job_change.hpp"

#include <boost/math/special_functions/beta.hpp>

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

// A coarse pass rules out so many times the tolerance, where a plain one rules out twice.
constexpr double coarsest = 4;
// Until a baseline has enough runs to show it, processes are taken to differ by this share of the tolerance.
constexpr double least_process_noise = 0.2;
// A stall exceeds the baseline's median by this share of it at least.
constexpr double least_stall = 0.25;
// Stalls that are this unlikely to be chance hold up a pass.
constexpr double suspicious = 0.002;
// The sets of stalls that are tried overlap so much that they count as about so many tests.
constexpr double sets_tried = 3;
constexpr std::size_t most_stalls_tried = 200;

bool has_single_jobs(const Pooled& side) {
  return side.count() == side.runs() && side.count() < samples_needed(Stat::p50, usual_tail);
}

// For each time that the samples rose above `level`, the highest; the highest of those first.
std::vector<double> peaks_above(const Runs& runs, double level) {
  std::vector<double> peaks;
  for (const std::vector<Nanos>& run : runs) {
    bool is_above = false;
    for (const Nanos sample : run) {
      const auto value = static_cast<double>(sample.count());
      if (value > level && !is_above) peaks.push_back(value);
      is_above = value > level;
      if (is_above) peaks.back() = std::max(peaks.back(), value);
    }
  }
  std::ranges::sort(peaks, std::greater{});
  return peaks;
}

}  // namespace

Change judge_job_time(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                      const Risk& risk) {
  const bool vouches = vouches_for_jobs(baseline.stat());
  if (has_single_jobs(baseline) || has_single_jobs(checked)) {
    Change change{{checked.value() - baseline.value()}, tolerance.of(baseline.value()), Outcome::skipped};
    if (baseline.stat() == Stat::mean)
      change.outcome = change.difference.value > change.tolerance ? Outcome::fail : Outcome::pass;
    return change;
  }
  Risk of_processes = risk;
  of_processes.run_noise = std::max(risk.run_noise, least_process_noise * tolerance.of(baseline.value()));
  Change change = judge_change(baseline, checked, tolerance, of_processes);
  const double rise = change.difference.value;
  const ConfidenceInterval interval = change.difference.interval.value();
  const bool looks_worse = rise > change.tolerance && interval.low > (vouches ? 0 : change.tolerance);
  if (change.outcome != Outcome::undecided || looks_worse) return change;

  // With a wider margin than the tolerance, even an unchanged run of the same length would often be
  // undecided.
  const Margins own = baseline.margins(usual_tail);
  const bool is_vague = !own.below || !own.above || std::max(*own.below, *own.above) > change.tolerance;
  const bool has_many = std::min(baseline.count(), checked.count()) >= samples_needed(Stat::p99, usual_tail);
  if (vouches && is_vague && has_many && rise <= change.tolerance && interval.high &&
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
  const std::vector<double> old_peaks = peaks_above(baseline, then.value() + floor);
  const std::vector<double> peaks = peaks_above(checked, usual + floor);
  const auto samples = static_cast<double>(now.count());

  Stalls found;
  double least_chance = 1;
  double excess = 0;
  for (std::size_t count = 1; count <= std::min(peaks.size(), most_stalls_tried); ++count) {
    const double height = peaks[count - 1] - usual;
    excess += height;
    // A few that cost little can be the machine's own hiccups, which do not follow from the shorter jobs.
    const bool matter = excess > samples * tolerance.of(usual) / 5;
    for (std::size_t old = 0; old <= std::min(old_peaks.size(), count);
         old = std::max<std::size_t>(2 * old, 1)) {
      const double times = height / (old < old_peaks.size() ? old_peaks[old] - then.value() : floor);
      if (times < 1.5) continue;
      const double share = samples / (samples + (matter ? times : 1) * static_cast<double>(then.count()));
      const double chance =
          boost::math::ibeta(static_cast<double>(count), static_cast<double>(old + 1), share);
      if (chance >= least_chance) continue;
      least_chance = chance;
      found.count = static_cast<std::int64_t>(count);
      found.shortest = Nanos(std::llround(peaks[count - 1]));
    }
  }
  if (least_chance >= suspicious) return {};
  found.outcome = least_chance * sets_tried < risk.false_alarms() ? Outcome::fail : Outcome::undecided;
  found.in_baseline = std::ranges::count_if(
      old_peaks, [&](double peak) { return peak >= static_cast<double>(found.shortest.count()); });
  return found;
}

}  // namespace gpuwait
