#include "analysis/metrics/reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "text/units.hpp"

namespace gpuwait {
namespace {

// "0%" and "100%" are claims of never and always, so rounding must not produce them.
std::string format_share(double share) {
  const double percent = share * 100;
  const double from_edge = std::min(percent, 100 - percent);
  const int decimals =
      from_edge > 0 && from_edge < 1 ? static_cast<int>(std::ceil(-std::log10(from_edge) - 1e-9)) : 0;
  return fmt::format("{:.{}f}%", percent, decimals);
}

}  // namespace

Reading reading_of(const SummaryRow& row) {
  return {row.estimate, info(row.metric).unit, row.samples,
          row.metric == Metric::gpu_share || row.metric == Metric::time_share, is_lower_bound(row)};
}

std::string format_measured(double value, const Measure& measure) {
  const auto* metric = std::get_if<MetricMeasure>(&measure);
  const bool share = metric == nullptr || metric->as_share || metric->metric == Metric::gpu_share ||
                     metric->metric == Metric::wait_share;
  return format_measured(value, Reading{.unit = unit_of(measure), .share = share});
}

std::string format_measured(double value, const Reading& reading) {
  return reading.share ? format_share(value) : format_value(value, reading.unit);
}

Unit unit_of(const Measure& measure) {
  const auto* metric = std::get_if<MetricMeasure>(&measure);
  return metric == nullptr || metric->as_share ? Unit::ratio : info(metric->metric).unit;
}

}  // namespace gpuwait
