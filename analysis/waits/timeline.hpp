#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/device/residency.hpp"
#include "analysis/device/stretches.hpp"
#include "analysis/waits/ordering.hpp"

namespace gpuwait {

// Answers the rules' questions about a trace, each in O(log n). What only a late op needs is worked out when
// it is first asked for.
class Timeline {
 public:
  explicit Timeline(const TraceIndex& index);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() = default;

  [[nodiscard]] const TraceIndex& index() const { return *index_; }
  [[nodiscard]] const Trace& trace() const { return index_->trace(); }
  [[nodiscard]] const Stream& stream_of(const Op& op) const { return trace().streams[op.stream]; }
  [[nodiscard]] Links links(const Op& op) const { return ordering_.links.of(op); }
  [[nodiscard]] const Op* awaited_by(const Call& call) const {
    return ordering_.awaited[index_of(trace().calls.id_of(call))];
  }
  [[nodiscard]] bool has(std::string_view kind) const { return trace().provenance.evidence.contains(kind); }

  // The longest few calls of the op's thread, or of no known thread, that began in `when`.
  [[nodiscard]] std::vector<const Call*> calls_in(const Op& op, Interval when) const;
  // The last few calls of its process to end by then, the latest first.
  [[nodiscard]] std::vector<const Call*> calls_ended_by(const Op& op, Time time) const;
  // Whether its process recorded an event in `when`. Absent if the trace has none of its records.
  [[nodiscard]] std::optional<bool> recorded_event_in(const Op& op, Interval when) const;
  // The last op of its process to end by then, on any GPU.
  [[nodiscard]] const Op* last_ended_anywhere(const Op& op, Time time) const;
  // Of all that its process had launched on its GPU before then, the last to end.
  [[nodiscard]] const Op* last_launched_work(const Op& op, Time time) const;
  // While its slow launch call lasted, the op at the front of its process's longest queue.
  [[nodiscard]] const Op* queue_front(const Op& op) const;
  // The last few ops of its process on its GPU to end, or to start, by then; the latest first.
  [[nodiscard]] std::vector<const Op*> ended_by(const Op& op, Time time) const;
  [[nodiscard]] std::vector<const Op*> started_by(const Op& op, Time time) const;

  Residency& residency(const Op& kernel);
  // When other contexts had the op's GPU, or it was switching to or from them.
  const Stretches& others_turns(const Op& op);
  // Whether a trace says when the op was off the GPU, or gpuwait estimated it.
  [[nodiscard]] bool shows_turns(const Op& op) const;
  // When copies in the op's direction ran on its GPU.
  const Stretches& copies_like(const Op& copy);

 private:
  struct OnDevice {
    std::span<const Op* const> by_start;
    std::span<const Op* const> by_end;
    // What those point to, unless another list is the same.
    std::vector<const Op*> own_by_start;
    std::vector<const Op*> own_by_end;
  };
  struct OfProcess {
    std::map<DeviceId, OnDevice> devices;
    std::vector<const Call*> calls_by_end;
    std::map<std::optional<std::uint32_t>, std::vector<const Call*>> calls_by_thread;  // by start
    std::vector<Time> event_records;
  };
  // What takes turns: a context, or all MPS clients together.
  using SliceOwner = std::optional<ContextKey>;
  struct OfDevice {
    std::map<SliceOwner, Residency> residencies;
    std::map<SliceOwner, Stretches> others_turns;
    std::map<CopyDirection, Stretches> copies;
  };

  void list_ops();
  [[nodiscard]] const OfProcess& process_of(const Op& op) const {
    return processes_[index_of(stream_of(op).process)];
  }
  [[nodiscard]] SliceOwner slice_owner_of(ContextKey context) const;
  [[nodiscard]] std::span<const Op* const> ops_beside(const Op& op) const;
  OfDevice& work_of(const Op& op) { return device_work_[index_->work_of(op)]; }

  const TraceIndex* index_;
  Ordering ordering_;
  std::vector<OfProcess> processes_;
  std::map<const DeviceWork*, OfDevice> device_work_;
};

}  // namespace gpuwait
