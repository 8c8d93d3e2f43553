#include "analysis/metrics/summary_row.hpp"

#include <utility>

namespace gpuwait {

bool is_lower_bound(const SummaryRow& row) {
  const Metric metric = row.metric;
  return row.owner.overloaded &&
         (metric == Metric::start_latency || metric == Metric::release_lag || metric == Metric::response ||
          metric == Metric::completion || metric == Metric::slowdown);
}

void append_distribution(std::vector<SummaryRow>& rows, const RowOwner& owner, Metric metric,
                         std::vector<Nanos> samples) {
  const std::int64_t count = std::ssize(samples);
  for (const StatEstimate& each : describe_samples(std::move(samples))) {
    rows.push_back({owner, metric, each.stat, each.estimate, count});
  }
}

}  // namespace gpuwait
