#include "analysis/device/throttling.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

constexpr std::size_t least_runs_at_full_clock = 3;
// A clock within one part in this many of the highest is not lowered, and a kernel is not slowed by less.
constexpr int least_part = 32;
}  // namespace

Throttling::Throttling(const TraceIndex& index) : index_(&index), trace_(&index.trace()) {
  for (const SmClock& reading : trace_->sm_clocks) {
    Clocks& clocks = clocks_[reading.device];
    clocks.readings.push_back(reading);
    clocks.full = std::max(clocks.full, reading.megahertz);
  }
  for (auto& [device, clocks] : clocks_) std::ranges::stable_sort(clocks.readings, {}, &SmClock::since);
  if (std::ranges::all_of(trace_->sm_clocks,
                          [](const SmClock& each) { return each.throttle == Throttle::none; })) {
    clocks_.clear();
    return;
  }
  std::map<Kernel, std::vector<Nanos>> runs;
  for (const Op* op : index.by_start()) {
    const SmClock* clock = runs_on_sms(*op) ? clock_of(*op) : nullptr;
    if (clock != nullptr && is_full(*clock))
      runs[kind_of(*op)].push_back(index.executing(*op).value_or(op->ran.length()));
  }
  for (auto& [kernel, times] : runs) {
    std::ranges::sort(times);
    // Not the median: NVML goes on reporting the full clock for a tenth of a second after it has fallen.
    if (times.size() >= least_runs_at_full_clock) at_full_clock_[kernel] = times[times.size() / 4];
  }
}

const SmClock* Throttling::clock_of(const Op& op) const {
  const auto clocks = clocks_.find(trace_->streams[op.stream].device);
  if (clocks == clocks_.end()) return nullptr;
  const std::vector<SmClock>& readings = clocks->second.readings;
  const auto after =
      std::ranges::upper_bound(readings, op.ran.start + op.ran.length() / 2, {}, &SmClock::since);
  return after == readings.begin() ? nullptr : &after[-1];
}

bool Throttling::is_full(const SmClock& clock) const {
  const std::uint32_t full = clocks_.at(clock.device).full;
  return clock.megahertz >= full - full / least_part;
}

std::optional<Slowdown> Throttling::of(const Op& kernel) const {
  const SmClock* clock = runs_on_sms(kernel) ? clock_of(kernel) : nullptr;
  if (clock == nullptr || clock->throttle == Throttle::none || is_full(*clock)) return std::nullopt;
  const Nanos executing = index_->executing(kernel).value_or(kernel.ran.length());
  const std::uint32_t full = clocks_.at(clock->device).full;
  Slowdown slowdown{std::chrono::duration_cast<Nanos>(executing * (1 - (1.0 * clock->megahertz / full))),
                    clock->throttle, clock->megahertz, full};
  if (const auto usual = at_full_clock_.find(kind_of(kernel)); usual != at_full_clock_.end()) {
    slowdown.added = std::min(slowdown.added, executing - usual->second);
    slowdown.is_compared = true;
  }
  // With no stated reason, the low clock may be that of a GPU which has just been idle.
  const bool stands = slowdown.is_compared || clock->throttle != Throttle::unknown;
  return stands && slowdown.added > executing / least_part ? std::optional(slowdown) : std::nullopt;
}

}  // namespace gpuwait
