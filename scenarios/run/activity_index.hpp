#pragma once

#include <optional>
#include <span>
#include <vector>

#include "collectors/cupti/activity.hpp"
#include "os/clock_map.hpp"

namespace gpuwait {

// Finds CUPTI's records for what a task thread did. The activity must outlive it.
class ActivityIndex {
 public:
  explicit ActivityIndex(const Activity& activity);

  [[nodiscard]] bool collected() const { return clock_.has_value(); }
  // What the launch call that the thread made during `call` put on the GPU. A graph's nodes come in the order
  // in which they were made. Absent if CUPTI has no such call.
  [[nodiscard]] std::optional<std::span<const GpuActivity>> launched_by(std::uint32_t thread,
                                                                        Interval call) const;
  [[nodiscard]] std::vector<OverheadActivity> overheads_of(std::uint32_t thread) const;
  [[nodiscard]] Interval ran(const auto& record) const {
    return {on_host(record.start), on_host(record.end)};
  }
  [[nodiscard]] const std::string& name(const auto& record) const { return activity_.names.at(record.name); }
  [[nodiscard]] std::size_t ranges_of(std::uint32_t thread) const;

 private:
  struct Call {
    std::uint32_t thread = 0;
    Time middle;
    std::uint32_t correlation = 0;

    auto operator<=>(const Call&) const = default;
  };

  [[nodiscard]] Time on_host(Nanos time) const { return clock_.value().to_host(time); }

  const Activity& activity_;
  std::optional<ClockMap> clock_;
  std::vector<Call> calls_;
  std::vector<GpuActivity> ops_;
};

}  // namespace gpuwait
