#pragma once

#include <optional>

#include "analysis/metrics/reading.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

// The share of the trial's rounds in which the relation holds. A round in which some subject's times are
// unknown is left out; with no round left there is no reading.
std::optional<Reading> read_relation(const TraceIndex& index, TrialId trial, const RelationMeasure& measure);

}  // namespace gpuwait
