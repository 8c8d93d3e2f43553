#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/metrics/reading.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Names a trace's points by the parameters that differ between them.
class PointLabels {
 public:
  explicit PointLabels(const Trace& trace);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::vector<std::string> values(PointId point) const;
  // "block_time=1ms"; empty if the trace has one point.
  [[nodiscard]] std::string label(PointId point) const;
  // " at block_time=1ms", " on its own at block_time=1ms", or empty.
  [[nodiscard]] std::string at(std::optional<TrialId> trial) const;

 private:
  const Trace* trace_;
  std::vector<std::string> names_;
};

// "1 job", "2,000 jobs".
std::string counted(std::int64_t count, std::string_view singular);
// The parts that are not empty.
std::string joined(std::span<const std::string> parts, std::string_view separator);

// For a cell: "977 µs [961, 994]", with "?" for a bound that there are too few samples to give.
std::string reading_cell(const Reading& reading);
// For a sentence: "95% interval 961 to 994 µs"; empty for a value that has no interval.
std::string interval_phrase(const Reading& reading);

// "urgent start_latency p99", "overlap of a, b".
std::string measure_phrase(const Measure& measure);
// "at most 150 µs".
std::string limits_phrase(const Expectation& expectation);

inline std::string with_full_stop(const std::string& text) {
  return text.ends_with('.') || text.ends_with('?') ? text : text + '.';
}

}  // namespace gpuwait
