#pragma once

#include "analysis/metrics/summary.hpp"

namespace gpuwait {

inline Summary summary_of(Trace trace, std::vector<std::string> ranges = {}) {
  return Analysis(std::move(trace), std::move(ranges)).summary();
}

}  // namespace gpuwait
