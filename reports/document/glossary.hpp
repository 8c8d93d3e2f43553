#pragma once

#include <string_view>

#include "trace/metric.hpp"
#include "trace/reason.hpp"

// What the terms of a report mean, in a phrase each. docs/metrics.md and docs/explain.md define them in full.
namespace gpuwait {

std::string_view meaning_of(Metric metric);
std::string_view meaning_of(Reason reason);

}  // namespace gpuwait
