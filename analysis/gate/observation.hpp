#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "analysis/trace_index.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

// One run that the gate looks at. The trace and the summary must outlive it.
class Observation {
 public:
  using OpsByName = std::map<std::string_view, std::vector<const Op*>>;

  // The openings of each of `ranges` are jobs.
  Observation(const Trace& trace, const Summary& summary, std::vector<std::string> ranges);

  [[nodiscard]] const Trace& trace() const { return index_.trace(); }
  [[nodiscard]] const TraceIndex& index() const { return index_; }
  [[nodiscard]] const Summary& summary() const { return *summary_; }
  // Worked out when first asked for: a check that passes needs none.
  [[nodiscard]] const Waits& waits() const;
  // The measured ops of a trial, or with none of the whole trace, in the order of their start.
  [[nodiscard]] const OpsByName& ops_by_name(std::optional<TrialId> trial) const;

  // The point that has all these values.
  [[nodiscard]] std::optional<PointId> point_with(std::span<const Parameter> values) const;

 private:
  TraceIndex index_;
  const Summary* summary_;
  std::vector<std::string> ranges_;
  mutable std::optional<Waits> waits_;
  mutable std::map<std::optional<TrialId>, OpsByName> ops_by_name_;
};

// The runs of the baseline, or those of what is checked.
using Side = std::span<const Observation>;

}  // namespace gpuwait
