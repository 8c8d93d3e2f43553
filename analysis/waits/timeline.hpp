#pragma once

#include <climits>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "analysis/analysis.hpp"
#include "analysis/device/page_faults.hpp"
#include "analysis/device/residency.hpp"
#include "analysis/device/stretches.hpp"
#include "analysis/device/throttling.hpp"
#include "analysis/process_index.hpp"

namespace gpuwait {

// Answers the rules' questions about a trace, each in O(log n). What only a late op needs is worked out when
// it is first asked for.
class Timeline {
 public:
  explicit Timeline(const Analysis& analysis);

  [[nodiscard]] const TraceIndex& index() const { return *index_; }
  [[nodiscard]] const Trace& trace() const { return index_->trace(); }
  [[nodiscard]] const Stream& stream_of(const Op& op) const { return trace().streams[op.stream]; }
  [[nodiscard]] const ProcessIndex& processes() const { return *processes_; }
  [[nodiscard]] const Graph& graph() const { return *graph_; }
  [[nodiscard]] const Backlog& backlog() const { return graph_->backlog(); }
  [[nodiscard]] bool has(std::string_view kind) const { return trace().provenance.evidence.contains(kind); }

  Residency& residency(const Op& kernel);
  // When other contexts had the op's GPU, or it was switching to or from them.
  const Stretches& others_turns(const Op& op);
  // `when`, cut where the GPU went from one other context to another, each part with an op of its context.
  std::vector<Stretch> by_context(const Op& op, Interval when);
  // Whether any kernel of the trace is more urgent.
  [[nodiscard]] bool can_be_outranked(const Op& op) const { return trace().priority_of(op) > most_urgent_; }
  // Null if it had none.
  [[nodiscard]] const KernelFaults* faults_of(const Op& op) const;
  [[nodiscard]] const Throttling& throttling() const { return *throttling_; }
  // Whether a trace says when the op was off the GPU, or gpuwait estimated it.
  [[nodiscard]] bool shows_turns(const Op& op) const;
  // When copies in the op's direction ran on its GPU.
  const Stretches& copies_like(const Op& copy);

 private:
  // What takes turns: a context, or all MPS clients together.
  using SliceOwner = std::optional<ContextKey>;
  struct OfDevice {
    std::map<SliceOwner, Residency> residencies;
    std::map<SliceOwner, Stretches> others_turns;
    std::map<SliceOwner, std::vector<Time>> changes_among_others;
    std::map<CopyDirection, Stretches> copies;
  };

  [[nodiscard]] SliceOwner slice_owner_of(ContextKey context) const;
  [[nodiscard]] std::span<const Op* const> ops_beside(const Op& op) const;
  OfDevice& work_of(const Op& op) { return device_work_[index_->work_of(op)]; }

  const TraceIndex* index_;
  const ProcessIndex* processes_;
  const Graph* graph_;
  const Throttling* throttling_;
  std::map<const Op*, KernelFaults> faults_;
  int most_urgent_ = INT_MAX;
  std::map<const DeviceWork*, OfDevice> device_work_;
};

}  // namespace gpuwait
