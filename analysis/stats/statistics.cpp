#include "analysis/stats/statistics.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

// Finds order statistics without a full sort. It is quickest when asked for rising ranks.
class OrderStatistics {
 public:
  explicit OrderStatistics(std::vector<Nanos> samples) : samples_(std::move(samples)) {}

  Estimate quantile(std::int64_t thousandths) {
    const Ranks ranks = ranks_of(std::ssize(samples_), thousandths, usual_tail);
    const std::optional<double> low = bound(ranks.low);
    const double value = at(ranks.value);
    return {value, ConfidenceInterval{low, bound(ranks.high)}};
  }

 private:
  std::optional<double> bound(std::int64_t rank) {
    if (rank < 1 || rank > std::ssize(samples_)) return std::nullopt;
    return at(rank);
  }

  double at(std::int64_t rank) {
    const auto nth = samples_.begin() + (rank - 1);
    if (rank - 1 < smaller_) smaller_ = 0;
    std::nth_element(samples_.begin() + smaller_, nth, samples_.end());
    smaller_ = rank - 1;
    return static_cast<double>(nth->count());
  }

  std::vector<Nanos> samples_;
  std::int64_t smaller_ = 0;  // this many at the front are no greater than any of the rest
};

Estimate mean_of(const std::vector<Nanos>& samples) {
  const auto count = static_cast<double>(samples.size());
  long double sum = 0;
  for (const Nanos sample : samples) sum += static_cast<long double>(sample.count());
  const auto mean = static_cast<double>(sum / count);
  if (samples.size() < 2) return {mean, ConfidenceInterval{}};

  double squares = 0;
  for (const Nanos sample : samples) {
    const double deviation = static_cast<double>(sample.count()) - mean;
    squares += deviation * deviation;
  }
  const double t = deviations_for(usual_tail, count - 1);
  const double half = t * std::sqrt(squares / (count - 1) / count);
  return {mean, ConfidenceInterval{mean - half, mean + half}};
}

}  // namespace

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

std::vector<StatEstimate> describe_samples(std::vector<Nanos> samples) {
  if (samples.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(samples);
  const Estimate mean = mean_of(samples);
  OrderStatistics order(std::move(samples));
  return {{Stat::min, {static_cast<double>(least.count())}},
          {Stat::mean, mean},
          {Stat::p50, order.quantile(500)},
          {Stat::p90, order.quantile(900)},
          {Stat::p99, order.quantile(990)},
          {Stat::p99_9, order.quantile(999)},
          {Stat::max, {static_cast<double>(greatest.count())}}};
}

Nanos quantile_of(std::vector<Nanos>& samples, std::int64_t thousandths) {
  const auto nth = samples.begin() + (rank_of(std::ssize(samples), thousandths) - 1);
  std::ranges::nth_element(samples, nth);
  return *nth;
}

std::optional<Estimate> median_of(std::vector<Nanos> samples) {
  if (samples.empty()) return std::nullopt;
  return OrderStatistics(std::move(samples)).quantile(500);
}

std::optional<Estimate> ratio_of(const Estimate& numerator, const Estimate& denominator) {
  if (numerator.value <= 0 || denominator.value <= 0) return std::nullopt;
  const auto quotient = [](std::optional<double> above,
                           std::optional<double> below) -> std::optional<double> {
    if (!above || !below || *above <= 0 || *below <= 0) return std::nullopt;
    return *above / *below;
  };
  const ConfidenceInterval top = numerator.interval.value_or(ConfidenceInterval{});
  const ConfidenceInterval bottom = denominator.interval.value_or(ConfidenceInterval{});
  return Estimate{numerator.value / denominator.value,
                  ConfidenceInterval{quotient(top.low, bottom.high), quotient(top.high, bottom.low)}};
}

}  // namespace gpuwait
