#include "analysis/gate/change.hpp"

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

// For a whole check. It is half of what is promised, since the allowances below are approximate.
constexpr double false_alarms = 0.0005;
// One run cannot show how runs differ. Their standard deviation is taken to be at least this share of the
// tolerance.
constexpr double least_run_noise = 1.0 / 6;

// The standard deviation that noise between runs gives to the difference. A single run borrows the other
// side's noise.
double noise_of(const Pooled& old_side, const Pooled& new_side, double tolerance) {
  const auto variance = [&](const Pooled& side, const Pooled& other) {
    const double noise = std::max((side.runs() > 1 ? side : other).run_noise(), least_run_noise * tolerance);
    return noise * noise / side.runs();
  };
  return std::sqrt(variance(old_side, new_side) + variance(new_side, old_side));
}

std::optional<double> combined(std::optional<double> first, std::optional<double> second, double noise) {
  if (!first || !second) return std::nullopt;
  return std::hypot(*first, *second, noise);
}

// For samples too few to bound a quantile: whether more new ones top all the old ones than chance allows.
bool tops_the_baseline(const Pooled& old_side, const Pooled& new_side, double tail, double noise) {
  double chance = 1;
  std::int64_t topping = 0;
  for (; chance > tail && topping < new_side.count(); ++topping) {
    chance *= static_cast<double>(new_side.count() - topping) /
              static_cast<double>(old_side.count() + new_side.count() - topping);
  }
  topping = std::llround(static_cast<double>(topping) * std::max(old_side.likeness(), new_side.likeness()));
  return chance <= tail && topping <= new_side.count() &&
         new_side.from_top(topping) > old_side.from_top(1) + noise;
}

bool is_significant(const Pooled& old_side, const Pooled& new_side, double tail, double noise) {
  const std::optional<double> margin =
      combined(old_side.margins(tail, true).above, new_side.margins(tail).below, noise);
  return margin ? new_side.value() - old_side.value() > *margin
                : tops_the_baseline(old_side, new_side, tail, noise);
}

}  // namespace

Change judge_change(const Pooled& old_side, const Pooled& new_side, const Tolerance& tolerance,
                    const Risk& risk) {
  Change change{
      .tolerance = std::max(tolerance.share * old_side.value(), static_cast<double>(tolerance.time.count()))};
  const double rise = new_side.value() - old_side.value();
  const double noise = noise_of(old_side, new_side, change.tolerance);

  const Margins before = old_side.margins(usual_tail);
  const Margins after = new_side.margins(usual_tail * risk.look);
  const auto down = combined(before.above, after.below, deviations_for(usual_tail) * noise);
  const auto up = combined(before.below, after.above, deviations_for(usual_tail) * noise);
  change.difference = {rise, ConfidenceInterval{down ? std::optional(rise - *down) : std::nullopt,
                                                up ? std::optional(rise + *up) : std::nullopt}};

  const double tail = false_alarms * risk.look / risk.comparisons;
  if (rise > change.tolerance && is_significant(old_side, new_side, tail, deviations_for(tail) * noise)) {
    change.outcome = Outcome::fail;
  } else if (up && down && rise + *up < 2 * change.tolerance) {
    change.outcome = Outcome::pass;
  }
  return change;
}

}  // namespace gpuwait
