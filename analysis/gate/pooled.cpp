#include "analysis/gate/pooled.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuwait {
namespace {

constexpr std::size_t batches = 20;
// Batches of independent samples vary this much more than expected one time in twenty.
constexpr double inflation_by_chance = 1.6;

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size() - 1);
}

// The method of batch means: how much more the means of consecutive batches vary than independence allows.
template <class Score>
double inflation_of(std::vector<double> values, const Score& score) {
  std::ranges::transform(values, values.begin(), score);
  const std::size_t count = std::min(batches, values.size() / 2);
  const double variance = variance_of(values);
  if (count < 5 || variance <= 1e-9) return 1;
  std::vector<double> means;
  for (std::size_t batch = 0; batch < count; ++batch) {
    const std::size_t first = values.size() * batch / count;
    means.push_back(mean_of(std::span(values).subspan(first, (values.size() * (batch + 1) / count) - first)));
  }
  const double ratio =
      variance_of(means) * static_cast<double>(values.size()) / static_cast<double>(count) / variance;
  return ratio > inflation_by_chance ? ratio : 1;
}

double standard_error(const Estimate& estimate) {
  const ConfidenceInterval interval = estimate.interval.value_or(ConfidenceInterval{});
  return (interval.high.value_or(estimate.value) - interval.low.value_or(estimate.value)) / 2 /
         deviations_for(usual_tail);
}

double noise_between(std::span<const Estimate> runs) {
  std::vector<double> values;
  std::vector<double> sampling;
  for (const Estimate& run : runs) {
    values.push_back(run.value);
    sampling.push_back(std::pow(standard_error(run), 2));
  }
  return std::sqrt(std::max(variance_of(values) - mean_of(sampling), 0.0));
}

Estimate around(double value, const Margins& margins, double noise) {
  ConfidenceInterval interval;
  if (margins.below) interval.low = value - std::hypot(*margins.below, noise);
  if (margins.above) interval.high = value + std::hypot(*margins.above, noise);
  return {value, interval};
}

}  // namespace

Pooled::Pooled(const Runs& runs, Stat stat) : stat_(stat) {
  std::vector<double> in_order;
  std::vector<Estimate> each;
  for (const std::vector<Nanos>& run : runs) {
    if (run.empty()) continue;
    ++runs_;
    for (const Nanos sample : run) in_order.push_back(static_cast<double>(sample.count()));
    if (runs.size() > 1) each.push_back(Pooled({run}, stat).estimate(usual_tail));
  }
  if (runs_ > 1) run_noise_ = noise_between(each);
  sorted_ = in_order;
  std::ranges::sort(sorted_);

  const std::optional<std::int64_t> thousandths = thousandths_of(stat);
  if (thousandths) {
    value_ = sorted_[rank_of(count(), *thousandths) - 1];
    const double median = sorted_[rank_of(count(), 500) - 1];
    // The few samples above a high quantile show little of the correlation, so it is measured on the upper
    // half of the samples too.
    variance_inflation_ =
        std::max(inflation_of(in_order, [&](double x) { return x > value_ ? 1.0 : 0.0; }),
                 inflation_of(in_order, [&](double x) { return std::clamp(x, median, value_) - median; }));
  } else if (stat == Stat::mean) {
    value_ = mean_of(sorted_);
    variance_inflation_ = inflation_of(in_order, std::identity{});
  } else {
    value_ = stat == Stat::min ? sorted_.front() : sorted_.back();
  }
}

double Pooled::nth_largest(std::int64_t place) const { return sorted_.at(count() - place); }

Margins Pooled::margins(double tail, bool strict) const {
  // The inflation is itself an estimate from a few batches.
  const double widening =
      variance_inflation_ == 1
          ? 1
          : std::sqrt(variance_inflation_) * deviations_for(tail, batches - 1) / deviations_for(tail);
  const std::optional<std::int64_t> thousandths = thousandths_of(stat_);
  if (!thousandths) {
    if (count() < 2) return {};
    const auto size = static_cast<double>(count());
    const double margin = widening * deviations_for(tail, size - 1) * std::sqrt(variance_of(sorted_) / size);
    return {margin, margin};
  }
  const Ranks ranks = ranks_of(count(), *thousandths, tail);
  const auto margin_to = [&](std::int64_t rank) -> std::optional<double> {
    const std::int64_t widened =
        ranks.value + std::llround(widening * static_cast<double>(rank - ranks.value));
    const std::int64_t needed = strict ? widened : rank;
    if (needed < 1 || needed > count()) return std::nullopt;
    return std::abs(sorted_[std::clamp<std::int64_t>(widened, 1, count()) - 1] - value_);
  };
  return {margin_to(ranks.low), margin_to(ranks.high)};
}

Estimate Pooled::estimate(double tail) const {
  if (stat_ == Stat::min || stat_ == Stat::max) return {value_};
  Estimate estimate = around(value_, margins(tail), deviations_for(tail) * run_noise_ / std::sqrt(runs_));
  // The noise is taken to be symmetric, but cannot make a length negative.
  if (std::optional<double>& low = estimate.interval->low)
    low = std::max(*low, std::min(sorted_.front(), 0.0));
  return estimate;
}

std::int64_t samples_needed(Stat stat, double tail) {
  const std::optional<std::int64_t> thousandths = thousandths_of(stat);
  if (!thousandths) return stat == Stat::mean ? 2 : 1;
  return std::llround(std::ceil(std::log(tail) / std::log(static_cast<double>(*thousandths) / 1000)));
}

Estimate mean_of_runs(std::span<const Estimate> runs, double tail) {
  const auto count = static_cast<double>(runs.size());
  const double scale = deviations_for(tail) / deviations_for(usual_tail) / count;
  double mean = 0;
  Margins margins{0, 0};
  const auto add = [&](std::optional<double>& margin, double value, std::optional<double> bound) {
    margin = margin && bound ? std::optional(std::hypot(*margin, (*bound - value) * scale)) : std::nullopt;
  };
  for (const Estimate& run : runs) {
    mean += run.value / count;
    if (!run.interval) continue;
    add(margins.below, run.value, run.interval->low);
    add(margins.above, run.value, run.interval->high);
  }
  if (runs.size() == 1 && !runs.front().interval) return {mean};
  return around(mean, margins, deviations_for(tail) * noise_between(runs) / std::sqrt(count));
}

}  // namespace gpuwait
