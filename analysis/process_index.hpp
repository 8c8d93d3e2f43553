#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// Of an op or a call.
inline constexpr auto start_of = [](const auto* item) { return item->ran.start; };
inline constexpr auto end_of = [](const auto* item) { return item->ran.end; };

// All are stable.
void sort_by_launch(std::vector<const Op*>& ops);
void sort_by_end(std::vector<const Op*>& ops);
void sort_by_start(std::vector<const Call*>& calls);

// Each process's ops and calls, looked up by time in O(log n). Each lookup is about the process, the GPU or
// the thread of the op that it is given.
class ProcessIndex {
 public:
  explicit ProcessIndex(const TraceIndex& index);
  ProcessIndex(const ProcessIndex&) = delete;
  ProcessIndex& operator=(const ProcessIndex&) = delete;
  ~ProcessIndex() = default;

  // The calls of a thread that began in `when`, but for records of events and streams' waits for them.
  [[nodiscard]] std::span<const Call* const> calls_of(ProcessId process, std::optional<std::uint32_t> thread,
                                                      Interval when) const;
  // The longest few calls of its thread, or of no known thread, that began in `when`.
  [[nodiscard]] std::vector<const Call*> calls_in(const Op& op, Interval when) const;
  // The last few calls of its process to end by then, the latest first.
  [[nodiscard]] std::vector<const Call*> calls_ended_by(const Op& op, Time time) const;
  // Of its process's loads of code, the last to begin by then. Null if there is none.
  [[nodiscard]] const Call* last_load(const Op& op, Time time) const;
  // Whether the trace says when its process's host functions ran.
  [[nodiscard]] bool times_host_functions(const Op& op) const { return process_of(op).times_host_functions; }
  // Whether its process recorded an event in `when`. Absent if the trace has none of its records.
  [[nodiscard]] std::optional<bool> recorded_event_in(const Op& op, Interval when) const;

  // The last few ops of its process on its GPU to end, or to start, by then; the latest first.
  [[nodiscard]] std::vector<const Op*> ended_by(const Op& op, Time time) const;
  [[nodiscard]] std::vector<const Op*> started_by(const Op& op, Time time) const;
  // The last op of its process to end by then, on any GPU.
  [[nodiscard]] const Op* last_ended_anywhere(const Op& op, Time time) const;
  // On the first of its GPUs. Null if it has no ops.
  [[nodiscard]] const Op* first_op_of(ProcessId process) const;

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
    std::vector<const Call*> loads;  // by start
    bool times_host_functions = false;
  };

  void list_ops(const TraceIndex& index);
  [[nodiscard]] const Stream& stream_of(const Op& op) const { return trace_->streams[op.stream]; }
  [[nodiscard]] const OfProcess& process_of(const Op& op) const {
    return processes_[index_of(stream_of(op).process)];
  }

  const Trace* trace_;
  std::vector<OfProcess> processes_;
};

}  // namespace gpuwait
