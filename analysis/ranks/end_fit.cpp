#include "analysis/ranks/end_fit.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <span>

namespace gpuwait {
namespace {

// In nanoseconds: what ends differ by at least, and what they may differ by however short their kernels are.
constexpr double least_scatter = 2'000;
constexpr double allowed_scatter = 25'000;
// No working clock gains more.
constexpr double most_drift = 0.002;

// One collective on both clocks.
struct EndPair {
  double time = 0;      // its own end
  double lead = 0;      // the other's end, less that
  double shortest = 0;  // of the two kernels
};

double as_number(Nanos time) { return static_cast<double>(time.count()); }

EndPair pair_of(const KernelEnd& own, const KernelEnd& other) {
  return {as_number(own.ran.end.time_since_epoch()), as_number(other.ran.end - own.ran.end),
          as_number(std::min(own.ran.length(), other.ran.length()))};
}

double quantile_over(std::span<const EndPair> pairs, double share, const auto& value_of) {
  std::vector<double> values;
  values.reserve(pairs.size());
  for (const EndPair& pair : pairs) values.push_back(std::invoke(value_of, pair));
  const auto nth = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

std::vector<EndPair> pairs_by_sequence(const Ends& own, const Ends& other) {
  std::map<std::int64_t, const KernelEnd*> numbered;
  for (const KernelEnd& each : other) {
    if (each.sequence) numbered.emplace(*each.sequence, &each);
  }
  std::vector<EndPair> pairs;
  for (const KernelEnd& each : own) {
    if (const auto found = each.sequence ? numbered.find(*each.sequence) : numbered.end();
        found != numbered.end())
      pairs.push_back(pair_of(each, *found->second));
  }
  return pairs;
}

// Steps differ a little in length, and do so alike on all ranks. So the right shift of one series against the
// other is that at which the times from one end to the next agree best.
std::vector<EndPair> pairs_by_rhythm(const Ends& own, const Ends& other, std::optional<Nanos> stated_shift) {
  constexpr std::int64_t most_compared = 48;
  const std::int64_t shorter = std::min(std::ssize(own), std::ssize(other));
  const std::int64_t fewest = std::min(shorter, std::max<std::int64_t>(3, shorter / 2));
  const auto range_at = [&](std::int64_t shift) {
    return std::pair(std::max<std::int64_t>(-shift, 0), std::min(std::ssize(own), std::ssize(other) - shift));
  };
  const auto pair_at = [&](std::int64_t i, std::int64_t shift) {
    return pair_of(own[static_cast<std::size_t>(i)], other[static_cast<std::size_t>(i + shift)]);
  };
  std::optional<std::int64_t> best;
  double least = INFINITY;
  for (std::int64_t shift = fewest - std::ssize(own); shift <= std::ssize(other) - fewest; ++shift) {
    const auto [first, end] = range_at(shift);
    double sum = 0;
    double compared = 0;
    for (std::int64_t i = first + 1; i < end; i += 1 + ((end - first) / most_compared), ++compared)
      sum += std::abs(pair_at(i, shift).lead - pair_at(i - 1, shift).lead);
    double scatter = least_scatter + (sum / std::max(compared, 1.0));
    // Where the rhythm says little, the stated clocks and equal counts decide.
    const EndPair middle = pair_at((first + end) / 2, shift);
    const bool is_as_stated = stated_shift && std::abs(middle.lead - as_number(*stated_shift)) <
                                                  allowed_scatter + (middle.shortest / 4);
    const bool is_all = shift == 0 && own.size() == other.size();
    if (end - first < 3 && !is_as_stated && !is_all) continue;
    scatter *= (is_as_stated ? 0.5 : 1) * (is_all ? 0.5 : 1) *
               std::sqrt(static_cast<double>(shorter) / static_cast<double>(end - first));
    if (scatter < least) std::tie(least, best) = std::pair(scatter, shift);
  }
  std::vector<EndPair> pairs;
  if (!best) return pairs;
  for (auto [i, end] = range_at(*best); i < end; ++i) pairs.push_back(pair_at(i, *best));
  return pairs;
}

// Through the medians of the first and the last third. Zero unless it stands out from the scatter.
double drift_of(std::span<const EndPair> pairs) {
  if (pairs.size() < 6) return 0;
  const auto across = [&](auto member) {
    return quantile_over(pairs.last(pairs.size() / 3), 0.5, member) -
           quantile_over(pairs.first(pairs.size() / 3), 0.5, member);
  };
  const double drift =
      std::clamp(across(&EndPair::lead) / std::max(across(&EndPair::time), 1.0), -most_drift, most_drift);
  const auto level = [&](const EndPair& pair) { return pair.lead - (drift * pair.time); };
  const double scatter = quantile_over(pairs, 0.75, level) - quantile_over(pairs, 0.25, level);
  return std::abs(across(&EndPair::lead)) > least_scatter + (6 * scatter / std::sqrt(pairs.size())) ? drift
                                                                                                    : 0;
}

std::optional<EndFit> fit_pairs(std::span<const EndPair> pairs, std::optional<Nanos> stated_shift) {
  if (pairs.empty()) return std::nullopt;
  const auto distance = [&](double shift, double drift, double share) {
    return quantile_over(
        pairs, share, [&](const EndPair& pair) { return std::abs(pair.lead - (drift * pair.time) - shift); });
  };
  const double drift = drift_of(pairs);
  const double shift =
      quantile_over(pairs, 0.5, [&](const EndPair& pair) { return pair.lead - (drift * pair.time); });
  const double allowed = allowed_scatter + (quantile_over(pairs, 0.5, &EndPair::shortest) / 4);
  if (distance(shift, drift, 0.5) > allowed || distance(shift, drift, 0.8) > 3 * allowed) return std::nullopt;
  const double error = least_scatter + distance(shift, drift, 0.9);
  // One rank can always end a little before another, so a small lead is no reason to change its clock.
  if (stated_shift) {
    const double as_stated = least_scatter + distance(as_number(*stated_shift), 0, 0.9);
    if (as_stated <= std::max(allowed, 1.5 * error))
      return EndFit{{*stated_shift}, Nanos(std::llround(as_stated)), true};
  }
  return EndFit{{Nanos(std::llround(shift)), drift}, Nanos(std::llround(error))};
}

// Series that hold the collectives of several groups have no common rhythm, but some of their ends can still
// bear the stated clocks out.
std::optional<EndFit> confirm(const Ends& own, const Ends& other, Nanos stated_shift) {
  constexpr Nanos near = std::chrono::microseconds(100);
  std::vector<EndPair> pairs;
  for (const KernelEnd& each : own) {
    const Time end = each.ran.end + stated_shift;
    const auto found = std::ranges::partition_point(
        other, [&](const KernelEnd& theirs) { return theirs.ran.end < end - near; });
    if (found != other.end() && found->ran.end <= end + near) pairs.push_back(pair_of(each, *found));
  }
  if (pairs.size() < std::max<std::size_t>(std::min(own.size(), other.size()) / 3, 3)) return std::nullopt;
  const std::optional<EndFit> fit = fit_pairs(pairs, stated_shift);
  return fit && fit->is_as_stated ? fit : std::nullopt;
}

}  // namespace

std::optional<EndFit> fit_ends(const Ends& own, const Ends& other, std::optional<Nanos> stated_shift) {
  if (own.front().sequence && other.front().sequence)
    return fit_pairs(pairs_by_sequence(own, other), stated_shift);
  const std::optional<EndFit> fit = fit_pairs(pairs_by_rhythm(own, other, stated_shift), stated_shift);
  const std::optional<EndFit> confirmed = stated_shift ? confirm(own, other, *stated_shift) : std::nullopt;
  return confirmed && (!fit || fit->error > 4 * confirmed->error) ? confirmed : fit;
}

}  // namespace gpuwait
