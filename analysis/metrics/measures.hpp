#pragma once

#include <optional>

#include "analysis/metrics/reading.hpp"
#include "analysis/metrics/summary.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

// The trial in which the point's tasks ran together; absent if it was skipped or not reached.
std::optional<TrialId> trial_at(const Trace& trace, PointId point);

// Absent if nothing at the point matches the measure. Of `summary` it needs the rows and the slicings.
std::optional<Reading> read_measure(const Analysis& analysis, const Summary& summary, const Measure& measure,
                                    PointId point);

// The same for a trace without points. Absent too if several GPUs have the figure.
std::optional<Reading> read_program(const Trace& trace, const Summary& summary, const MetricMeasure& measure);

}  // namespace gpuwait
