#include "analysis/stats/quantile_ranks.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace gpuwait {

std::optional<std::int64_t> thousandths_of(Stat stat) {
  if (stat == Stat::p50) return 500;
  if (stat == Stat::p90) return 900;
  if (stat == Stat::p99) return 990;
  if (stat == Stat::p99_9) return 999;
  return std::nullopt;
}

// The number of samples below the true quantile is binomial.
Ranks ranks_of(std::int64_t count, std::int64_t thousandths, double tail) {
  const double share = static_cast<double>(thousandths) / 1000;
  const boost::math::binomial below(static_cast<double>(count), share);
  const auto at_most = [&](std::int64_t k) { return cdf(below, static_cast<double>(k)); };
  // The least k at which the distribution passes `level`, walking from the normal approximation.
  const auto first_past = [&](double level, double deviations) {
    const double guess = mean(below) + (deviations * standard_deviation(below));
    auto k = std::clamp<std::int64_t>(std::llround(guess), 0, count);
    while (k < count && at_most(k) <= level) ++k;
    while (k > 0 && at_most(k - 1) > level) --k;
    return k;
  };
  const double reach = deviations_for(tail);
  return {first_past(tail, -reach), rank_of(count, thousandths), first_past(1 - tail, reach) + 1};
}

double deviations_for(double tail) { return quantile(complement(boost::math::normal(), tail)); }

double deviations_for(double tail, double freedom) {
  return quantile(complement(boost::math::students_t(freedom), tail));
}

}  // namespace gpuwait
