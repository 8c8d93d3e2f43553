#pragma once

#include "analysis/replay/change.hpp"
#include "analysis/replay/gpu/sm_pool.hpp"
#include "analysis/replay/workload.hpp"

namespace gpuwait {

// What a replay takes for true beyond the workload.
struct Model {
  // How an owner's kernels get SMs, where the recording contradicts what the trace states.
  enum class Standing : std::uint8_t { as_stated, more_urgent, own_sms };

  Constants constants;
  std::vector<Standing> standings;  // by owner
  bool shares_bandwidth = false;    // kernels that run together halve each other's speed
  double left_over = 0;             // the part of a bottleneck that stays when it is taken away
};

// Which of a workload's ops the change names.
std::vector<bool> works_named(const Analysis& analysis, const Workload& workload, const Change& change);

// A workload's links and ops under some changes. All that it is given must outlive it.
class Setting {
 public:
  // Where a kernel runs. Kernels with the same `gpu` and `context` can run together, and with the same `pool`
  // too, on the same SMs.
  struct Seat {
    std::pair<DeviceId, std::uint32_t> gpu;
    std::optional<ContextKey> context;
    std::tuple<int, ProcessId, std::uint32_t> pool;
    int sms = 0;  // 0 where the kernel's need of them is unknown

    auto operator<=>(const Seat&) const = default;
  };

  Setting(const Analysis& analysis, const Workload& workload, const Model& model,
          std::span<const Change> changes);

  [[nodiscard]] const Trace& trace() const { return index_.trace(); }
  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] const Model& model() const { return model_; }

  [[nodiscard]] bool lifts(const Workload::Link& link) const;
  [[nodiscard]] Nanos lag_of(const Workload::Link& link) const;
  // Whether the turn waits for what the other owner has launched.
  [[nodiscard]] bool waits_for(const Workload::Turn& turn, std::uint32_t other) const;
  // Owners with different numbers have a GPU each.
  [[nodiscard]] std::uint32_t gpu_of(std::uint32_t owner) const { return gpus_[owner]; }
  [[nodiscard]] Seat seat_of(std::size_t work) const;
  // For a kernel that takes `length` with its recorded SMs to itself.
  [[nodiscard]] Grid grid_of(std::size_t work, Nanos length) const;

 private:
  struct Named {
    const Change* change = nullptr;
    std::vector<bool> works;
  };

  void apply(const Named& named);
  [[nodiscard]] double factor_of(Change::Kind kind, std::size_t work) const;
  [[nodiscard]] const Named* last_naming(Change::Kind kind, std::size_t work) const;
  [[nodiscard]] Nanos run_time(const Workload::Link& link, Nanos lag) const;
  [[nodiscard]] int granted(const Named& partition) const;

  const TraceIndex& index_;
  const Workload& workload_;
  const Model& model_;
  std::vector<Named> named_;
  std::array<bool, reason_names.size()> without_{};
  bool graph_ = false;
  bool mps_ = false;
  std::optional<double> pinned_;       // bytes a second
  std::vector<std::uint32_t> gpus_;    // by owner
  std::vector<bool> has_own_streams_;  // by owner
  // The SMs that partitions take from the rest of a context.
  std::map<std::pair<DeviceId, std::optional<ContextKey>>, int> partitioned_;
};

}  // namespace gpuwait
