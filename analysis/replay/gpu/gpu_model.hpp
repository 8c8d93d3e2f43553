#pragma once

#include <optional>
#include <vector>

#include "analysis/replay/constants.hpp"
#include "analysis/replay/gpu/sm_pool.hpp"

namespace gpuwait {

// One GPU's contexts, which take turns. All clients of MPS are one context here.
class GpuModel {
 public:
  struct Place {
    std::size_t context = 0;
    std::size_t pool = 0;
  };

  // With `shares_bandwidth`, kernels that run together do so at half their speed.
  // The first context's slices count from a switch to it that began at `earlier_switch`.
  GpuModel(const Constants& constants, bool shares_bandwidth, std::optional<Time> earlier_switch)
      : constants_(&constants), shares_bandwidth_(shares_bandwidth), earlier_switch_(earlier_switch) {}

  std::size_t add_context();
  Place add_pool(std::size_t context, const DeviceLimits& limits);

  // `now` never goes back, and never passes next_event() without a call of advance().
  void add(Place place, const Grid& grid, Time now);
  // Appends the ids of the kernels that have ended.
  void advance(Time now, std::vector<std::uint32_t>& ended);
  [[nodiscard]] Time next_event() const { return next_event_; }
  // Whether it ever had two kernels at once.
  [[nodiscard]] bool was_shared() const { return was_shared_; }

 private:
  struct Context {
    std::vector<SmPool> pools;
    Time clock;  // goes on only while the context executes
    std::size_t kernels = 0;
  };

  void pass_time(Time now);
  [[nodiscard]] Time end_of_turn() const;
  void switch_context();
  void find_next_event();

  const Constants* constants_;
  bool shares_bandwidth_;
  std::optional<Time> earlier_switch_;
  std::vector<Context> contexts_;
  std::optional<std::size_t> current_;
  std::size_t kernels_ = 0;
  int slowdown_ = 1;
  bool was_shared_ = false;
  Time now_;
  Time turn_began_;  // after the switch, so it can lie ahead
  Time idle_since_;
  Time next_event_ = Time::max();
};

}  // namespace gpuwait
