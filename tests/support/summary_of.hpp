#pragma once

#include "analysis/metrics/summary.hpp"

namespace gpuwait {

// With the kernels' rows among the others, so that it needs the trace no longer.
inline Summary summary_of(Trace trace, std::vector<std::string> ranges = {}) {
  const Analysis analysis(std::move(trace), std::move(ranges));
  Summary summary = analysis.summary();
  summary.rows.clear();
  summary.kernels.clear();
  for_each_row(analysis, [&](const SummaryRow& row) { summary.rows.push_back(row); });
  return summary;
}

}  // namespace gpuwait
