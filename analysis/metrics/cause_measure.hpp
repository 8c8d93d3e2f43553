#pragma once

#include <optional>

#include "analysis/metrics/reading.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

// The metrics `wait` and `wait_share` of a task or step. Absent if it has no whole job in the trial.
std::optional<Reading> read_cause(const TraceIndex& index, const Waits& waits, TrialId trial,
                                  const MetricMeasure& measure);

}  // namespace gpuwait
