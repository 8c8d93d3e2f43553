#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "analysis/stats/time_set.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// What takes turns on a GPU.
struct ContextKey {
  ProcessId process{};
  std::uint32_t number = 0;

  auto operator<=>(const ContextKey&) const = default;
};

// All the work on one device in one trial, or in the whole of a trace that has no trials.
struct DeviceWork {
  std::optional<TrialId> trial;
  DeviceId device{};
  TimeSet windows;
  std::span<const Op* const> ops;     // warm-up and cool-down included
  bool whole = true;                  // false if some job's work is missing from the trace
  std::vector<const Op*> migrations;  // of managed pages, by their end; they are not among `ops`
};

// What is inferred about time slicing where a trace does not record it.
struct SliceEstimates {
  std::vector<Maybe<Nanos>> executing;  // by OpId, or empty
  std::vector<Gap> gaps;                // each op's in order
  std::set<ProcessId> mps_clients;
};

// A trace's rows, looked up by what they belong to. Lists of ops are in the order of their start.
// The trace must outlive it.
class TraceIndex {
 public:
  explicit TraceIndex(const Trace& trace);
  TraceIndex(const TraceIndex&) = delete;
  TraceIndex& operator=(const TraceIndex&) = delete;
  TraceIndex(TraceIndex&&) = default;
  TraceIndex& operator=(TraceIndex&&) = default;
  ~TraceIndex() = default;

  [[nodiscard]] const Trace& trace() const { return *trace_; }

  // From now on gaps, executing times and MPS clients include these.
  void adopt(SliceEstimates estimates);
  [[nodiscard]] const SliceEstimates& estimates() const { return estimates_; }
  // In the order of trial, then device.
  [[nodiscard]] std::span<const DeviceWork> device_work() const { return device_work_; }

  // Null for an op that lies outside every trial.
  [[nodiscard]] const DeviceWork* work_of(const Op& op) const;
  // Without the copies that no stream orders: those on the host, and migrations.
  [[nodiscard]] std::span<const Op* const> by_start() const { return by_start_; }

  [[nodiscard]] std::span<const TaskId> tasks_of(TrialId trial) const { return tasks_[index_of(trial)]; }
  [[nodiscard]] std::span<const JobId> jobs_of(TaskId task) const { return jobs_[index_of(task)]; }
  [[nodiscard]] std::span<const Op* const> ops_of(JobId job) const { return ops_[index_of(job)]; }
  [[nodiscard]] std::span<const HostStep* const> host_steps_of(JobId job) const {
    return host_steps_[index_of(job)];
  }
  [[nodiscard]] std::span<const Gap* const> gaps_of(const Op& op) const {
    return gaps_.empty() ? std::span<const Gap* const>() : gaps_[number_of(op)];
  }

  [[nodiscard]] std::optional<TaskId> task_of(const Op& op) const;
  // Its task's trial; for an op of no task, the trial in whose windows it ran.
  [[nodiscard]] std::optional<TrialId> trial_of(const Op& op) const;
  [[nodiscard]] ContextKey context_of(const Op& op) const;
  [[nodiscard]] bool is_mps_client(ProcessId process) const;
  // Whether the op's figures count: it is part of a job, or the trace has no trials.
  [[nodiscard]] bool is_measured(const Op& op) const { return op.job || trace_->trials.empty(); }

  // As recorded or estimated. Absent for an op whose gaps nobody has looked for.
  [[nodiscard]] Maybe<Nanos> timed_executing(const Op& op) const {
    return op.executing || estimates_.executing.empty() ? op.executing : estimates_.executing[number_of(op)];
  }
  // That, or all of `ran` where no other context can have taken the GPU from it.
  [[nodiscard]] std::optional<Nanos> executing(const Op& op) const;
  [[nodiscard]] std::optional<Nanos> head_latency(const Op& op) const;
  // Appends the parts of `during` that are outside the op's gaps.
  void append_without_gaps(const Op& op, Interval during, std::vector<Interval>& stretches) const;

 private:
  // Many short lists in one allocation.
  template <class Item>
  class Lists {
   public:
    // `visit(add)` is called twice, and must call add(list, item) in the same way both times.
    template <class Visit>
    void fill(std::size_t lists, const Visit& visit) {
      starts_.assign(lists + 2, 0);
      visit([&](std::size_t list, Item /*item*/) { ++starts_[list + 2]; });
      std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
      items_.resize(starts_.back());
      visit([&](std::size_t list, Item item) { items_[starts_[list + 1]++] = item; });
    }
    [[nodiscard]] bool empty() const { return items_.empty(); }
    std::span<const Item> operator[](std::size_t list) const {
      return std::span(items_).subspan(starts_[list], starts_[list + 1] - starts_[list]);
    }

   private:
    std::vector<std::size_t> starts_;
    std::vector<Item> items_;
  };

  struct Window {
    Interval interval;
    TrialId trial{};
  };

  [[nodiscard]] std::size_t number_of(const Op& op) const { return index_of(trace_->ops.id_of(op)); }
  void list_gaps();
  void group_by_device();
  void list_migrations();
  void mark_uninterrupted(const DeviceWork& work);

  const Trace* trace_;
  SliceEstimates estimates_;
  std::vector<const Op*> by_start_;
  Lists<TaskId> tasks_;
  Lists<JobId> jobs_;
  Lists<const Op*> ops_;
  Lists<const HostStep*> host_steps_;
  Lists<const Gap*> gaps_;
  std::vector<Window> windows_;  // of all trials, in order
  std::vector<DeviceWork> device_work_;
  std::vector<std::vector<const Op*>> work_ops_;  // empty if one device has all of by_start_
  std::vector<Maybe<OpId>> predecessors_;         // by op, in its stream
  std::vector<bool> uninterrupted_;               // by op: nothing on its device takes turns with it
};

// When the host began to launch the op, or its start if that is unknown or earlier.
Time outstanding_from(const Op& op);

// Whether it needs SMs, and so its context's turn.
bool runs_on_sms(const Op& op);

// Whether it copies to the host or from it.
bool exchanges_with_host(const Op& op);

}  // namespace gpuwait
