#include "scenarios/run/activity_index.hpp"

#include <algorithm>

namespace gpuwait {

ActivityIndex::ActivityIndex(const Activity& activity) : activity_(activity), ops_(activity.ops) {
  if (activity.clock.empty()) return;
  clock_.emplace(activity.clock);
  calls_.reserve(activity.calls.size());
  for (const CallActivity& call : activity.calls) {
    calls_.push_back(
        {call.thread, clock_->to_host(call.start + (call.end - call.start) / 2), call.correlation});
  }
  std::ranges::sort(calls_);
  // If the system's clock was set back while an op ran, its times are useless. It then counts as missed.
  std::erase_if(ops_, [&](const GpuActivity& op) { return ran(op).length() < Nanos::zero(); });
  std::ranges::sort(ops_, {},
                    [](const GpuActivity& op) { return std::tuple(op.correlation, op.node, op.start); });
}

std::optional<std::span<const GpuActivity>> ActivityIndex::launched_by(std::uint32_t thread,
                                                                       Interval call) const {
  const auto found = std::ranges::lower_bound(calls_, Call{.thread = thread, .middle = call.start});
  if (found == calls_.end() || found->thread != thread || found->middle > call.end) return std::nullopt;
  const auto [first, last] =
      std::ranges::equal_range(ops_, found->correlation, {}, &GpuActivity::correlation);
  return std::span(first, last);
}

std::vector<OverheadActivity> ActivityIndex::overheads_of(std::uint32_t thread) const {
  std::vector<OverheadActivity> overheads = activity_.overheads;
  std::erase_if(overheads, [&](const OverheadActivity& overhead) { return overhead.thread != thread; });
  return overheads;
}

std::size_t ActivityIndex::ranges_of(std::uint32_t thread) const {
  return std::ranges::count(activity_.ranges, thread, &RangeActivity::thread);
}

}  // namespace gpuwait
