#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/metrics/summary.hpp"
#include "analysis/trace_index.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

// One run that the gate judges. The analysis must outlive it.
class Observation {
 public:
  using OpsByName = std::map<std::string_view, std::vector<const Op*>>;

  explicit Observation(const Analysis& analysis) : analysis_(&analysis) {}

  [[nodiscard]] const Analysis& analysis() const { return *analysis_; }
  [[nodiscard]] const Trace& trace() const { return analysis_->trace(); }
  [[nodiscard]] const TraceIndex& index() const { return analysis_->index(); }
  [[nodiscard]] const Summary& summary() const { return analysis_->summary(); }
  [[nodiscard]] const Waits& waits() const { return analysis_->waits(); }
  // The measured ops of a trial, or with none of the whole trace, in the order of their start.
  [[nodiscard]] const OpsByName& ops_by_name(std::optional<TrialId> trial) const;

  // The point that has all these values.
  [[nodiscard]] std::optional<PointId> point_with(std::span<const Parameter> values) const;
  // Its tasks together.
  [[nodiscard]] std::optional<TrialId> trial_with(std::span<const Parameter> values) const;

 private:
  const Analysis* analysis_;
  mutable std::map<std::optional<TrialId>, OpsByName> ops_by_name_;
};

// The runs of the baseline, or those of what is checked.
using RunSet = std::span<const Observation>;

}  // namespace gpuwait
