#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/device/occupancy.hpp"
#include "analysis/device/stretches.hpp"
#include "analysis/graph/graph.hpp"

namespace gpuwait {

// The most that run at once, on every GPU since Volta.
inline constexpr std::size_t resident_kernels = 128;

// How a kernel's grid goes onto its GPU.
struct Footprint {
  BlockCost block;
  std::int64_t resident = 0;  // blocks at a time
  double waves = 1;           // whole ones
};

inline double blocks_of(const Shape& shape) {
  return static_cast<double>(shape.grid[0]) * shape.grid[1] * shape.grid[2];
}
// Those of its partition, or of its GPU, whose limits must be known.
inline int sms_of(const Trace& trace, const Stream& stream) {
  const int all = trace.devices[stream.device].limits.value().sms;
  return stream.partition_sms ? std::clamp<int>(*stream.partition_sms, 1, all) : all;
}

// Absent if the trace lacks the kernel's shape or the GPU's limits.
std::optional<Footprint> footprint_of(const Trace& trace, const Op& op);

// What the kernels that share SMs at the same time, those of one context or of all MPS clients, took of them.
// Blocks are taken to be spread evenly, and to be equally long unless probes say when the last was placed.
class Residency {
 public:
  // `kernels` are in the order of their start, on one device.
  Residency(const Graph& graph, std::vector<const Op*> kernels);

  // These two are right from the op's launch to its start, and last until another op is asked about.
  // When no SM had room for a block of the op, or the GPU had none for all the blocks that it needs at once.
  const Stretches& without_room(const Op& op) { return room_for(op).lacking; }
  // When some had, but all were busy and set to a shared-memory split that does not suit it.
  const Stretches& with_wrong_split(const Op& op) { return room_for(op).wrong_split; }
  // When as many kernels were running as the GPU can hold.
  [[nodiscard]] const Stretches& at_kernel_limit() const { return at_limit_; }

  // From when it was waiting for room until its last block was placed.
  Interval placing(const Op& op);
  // When kernels of a more urgent priority were placing blocks.
  const Stretches& placing_above(int priority);
  // When, after its start, more urgent kernels kept it from placing the blocks that it had left.
  [[nodiscard]] std::vector<Stretch> starved(const Op& op);
  // Of the kernels of its priority that started no later than the op, the last to place its last block.
  // If some priority is unknown, all count as equal.
  [[nodiscard]] const Op* ahead_of(const Op& op) const;
  [[nodiscard]] bool knows_priorities() const { return knows_priorities_; }
  [[nodiscard]] Nanos wave_time(const Op& op) const;

 private:
  // A time in which every SM was busy.
  struct Busy {
    Stretch stretch;  // with the kernel that took most
    SmLoad least;     // of the emptiest SM
  };
  struct Room {
    Stretches lacking;
    Stretches wrong_split;
  };
  struct KnownRoom {
    std::optional<Room> always;
    std::size_t looked_at = 0;
  };

  [[nodiscard]] const std::optional<Footprint>& footprint(const Op& op) const;
  [[nodiscard]] Time last_placed(const Op& op) const;
  void sweep();
  // Of each SM.
  [[nodiscard]] std::vector<SmLoad> spread(std::span<const Op* const> running) const;
  [[nodiscard]] std::vector<const Op*> kernels_during(Interval when) const;
  // The parts of `when` in which `fits` was false of the SMs under those of `kernels` that ran, which are in
  // the order of their start.
  [[nodiscard]] std::vector<Stretch> where_unfit(
      Interval when, std::span<const Op* const> kernels,
      const std::function<bool(std::span<const SmLoad>)>& fits) const;
  [[nodiscard]] std::vector<Stretch> without_room_for_group(const Op& op) const;
  void note_busy(Interval when, const std::vector<const Op*>& running);
  [[nodiscard]] bool suits(const Op& op, const Op& resident) const;
  const Room& room_for(const Op& op);

  const Trace* trace_;
  const Graph* graph_;
  std::vector<const Op*> kernels_;
  mutable std::vector<Time> latest_ends_;  // of the kernels up to each, once asked for
  DeviceLimits limits_;
  bool knows_priorities_ = true;
  std::map<std::optional<ShapeId>, std::optional<Footprint>> footprints_;
  std::vector<Busy> busy_;
  Stretches at_limit_;
  std::map<const Op*, const Op*> ahead_;
  std::map<std::pair<BlockCost, std::optional<int>>, KnownRoom> rooms_;
  const Op* lone_op_ = nullptr;
  Room lone_room_;
  std::map<int, Stretches> placing_above_;
};

}  // namespace gpuwait
