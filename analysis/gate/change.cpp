#include "analysis/gate/change.hpp"

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

// For a whole check. It is half of what is promised, since the allowances below are approximate.
constexpr double all_false_alarms = 0.0005;
// One run cannot show how runs differ. Their standard deviation is taken to be at least this share of the
// tolerance.
constexpr double least_run_noise = 1.0 / 6;

// The standard deviation that noise between runs gives to the difference. A set of one run is taken to be
// as noisy as the other set.
double noise_of(const Pooled& baseline, const Pooled& checked, double tolerance, double known) {
  const double least =
      std::max(least_run_noise * tolerance, baseline.runs() < runs_to_show_noise ? known : 0);
  const auto variance = [&](const Pooled& own, const Pooled& other) {
    const double noise = std::max((own.runs() > 1 ? own : other).run_noise(), least);
    return noise * noise / own.runs();
  };
  return std::sqrt(variance(baseline, checked) + variance(checked, baseline));
}

std::optional<double> combined(std::optional<double> first, std::optional<double> second, double noise) {
  if (!first || !second) return std::nullopt;
  return std::hypot(*first, *second, noise);
}

// For samples too few to bound a quantile: whether more of the checked samples exceed the baseline's maximum
// than chance allows (an exceedance test).
bool exceeds_all_of_baseline(const Pooled& baseline, const Pooled& checked, double tail, double noise) {
  double chance = 1;
  std::int64_t exceeding = 0;
  for (; chance > tail && exceeding < checked.count(); ++exceeding) {
    chance *= static_cast<double>(checked.count() - exceeding) /
              static_cast<double>(baseline.count() + checked.count() - exceeding);
  }
  exceeding = std::llround(static_cast<double>(exceeding) *
                           std::max(baseline.variance_inflation(), checked.variance_inflation()));
  return chance <= tail && exceeding <= checked.count() &&
         checked.nth_largest(exceeding) > baseline.nth_largest(1) + noise;
}

bool is_significant(const Pooled& baseline, const Pooled& checked, double tail, double noise) {
  const std::optional<double> margin =
      combined(baseline.margins(tail, true).above, checked.margins(tail).below, noise);
  return margin ? checked.value() - baseline.value() > *margin
                : exceeds_all_of_baseline(baseline, checked, tail, noise);
}

}  // namespace

double Tolerance::of(double baseline) const {
  return std::max(share * baseline, static_cast<double>(time.count()));
}

double Risk::false_alarms() const { return all_false_alarms * alpha_share / comparisons; }

JudgedChange judge_change(const Pooled& baseline, const Pooled& checked, const Tolerance& tolerance,
                          const Risk& risk) {
  JudgedChange change{.tolerance = tolerance.of(baseline.value())};
  const double rise = checked.value() - baseline.value();
  const double noise = change.noise = noise_of(baseline, checked, change.tolerance, risk.run_noise);

  const Margins before = baseline.margins(usual_tail);
  const Margins after = checked.margins(usual_tail * risk.alpha_share);
  const auto down = combined(before.above, after.below, deviations_for(usual_tail) * noise);
  const auto up = combined(before.below, after.above, deviations_for(usual_tail) * noise);
  change.difference = {rise, ConfidenceInterval{down ? std::optional(rise - *down) : std::nullopt,
                                                up ? std::optional(rise + *up) : std::nullopt}};

  const double tail = risk.false_alarms();
  if (rise > change.tolerance && is_significant(baseline, checked, tail, deviations_for(tail) * noise)) {
    change.outcome = Outcome::fail;
  } else if (up && down && rise + *up < 2 * change.tolerance) {
    change.outcome = Outcome::pass;
  }
  return change;
}

}  // namespace gpuwait
