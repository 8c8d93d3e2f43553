#include "os/clock_map.hpp"

#include <algorithm>
#include <cmath>

namespace gpuwait {
namespace {

Nanos offset_of(const ClockReading& reading) { return reading.host.time_since_epoch() - reading.other; }

double ratio(Nanos part, Nanos whole) {
  return static_cast<double>(part.count()) / static_cast<double>(whole.count());
}

}  // namespace

ClockReading tightest_reading(std::span<const ClockExchange> exchanges, Nanos tick) {
  Nanos lowest = Nanos::min();
  Nanos highest = Nanos::max();
  for (const ClockExchange& exchange : exchanges) {
    lowest = std::max(lowest, exchange.sent.time_since_epoch() - exchange.gpu - tick);
    highest = std::min(highest, exchange.received.time_since_epoch() - exchange.gpu);
  }
  const Nanos gpu = exchanges[exchanges.size() / 2].gpu;
  const Nanos middle = lowest + (highest - lowest) / 2;
  return {.other = gpu, .host = Time(gpu + middle), .error = abs(highest - middle)};
}

ClockMap::ClockMap(std::vector<ClockReading> readings) : readings_(std::move(readings)) {
  std::ranges::sort(readings_, {}, &ClockReading::other);
}

Time ClockMap::to_host(Nanos other) const {
  const auto after = std::ranges::upper_bound(readings_, other, {}, &ClockReading::other);
  if (after == readings_.begin()) return Time(other + offset_of(*after));
  const ClockReading& before = *(after - 1);
  if (after == readings_.end()) return Time(other + offset_of(before));
  // Only the change of the offset goes through a double: times since 1970 would lose nanoseconds in one.
  const auto change = static_cast<double>((offset_of(*after) - offset_of(before)).count());
  const double share = ratio(other - before.other, after->other - before.other);
  return Time(other + offset_of(before) + Nanos(std::llround(change * share)));
}

Nanos ClockMap::error() const { return std::ranges::max(readings_, {}, &ClockReading::error).error; }

std::optional<double> ClockMap::drift_ppm() const {
  const ClockReading& first = readings_.front();
  const ClockReading& last = readings_.back();
  const Nanos span = last.host - first.host;
  if (span <= Nanos::zero() || ratio(first.error + last.error, span) > 2e-6) return std::nullopt;
  return 1e6 * ratio(offset_of(first) - offset_of(last), span);
}

}  // namespace gpuwait
