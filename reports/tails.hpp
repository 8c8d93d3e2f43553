#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reports/report.hpp"

// The latency tails that the page draws and tails.csv holds.
namespace gpuwait {

struct TailCurve {
  std::string label;             // names a point, a process or a stream
  std::optional<PointId> point;  // of a task's jobs
  std::vector<Nanos> start_latency;
  std::vector<Nanos> response;

  void add(std::optional<Nanos> started, std::optional<Nanos> ended) {
    if (started) start_latency.push_back(*started);
    if (ended) response.push_back(*ended);
  }
};

struct TailChart {
  std::string title;
  std::string_view sample = "job";  // or "op"
  std::vector<TailCurve> curves;
  int priority = 0;  // of its most urgent op
};

// One for each task, the most urgent first, and for each range. Without jobs, one for each process.
std::vector<TailChart> tail_charts(const Report& report);

// Pairs of a latency in nanoseconds and its rank, from the longest to the shortest. All the longest are kept;
// further down, ranks lie up to 1/`steps` of the samples apart.
std::vector<std::pair<std::int64_t, std::int64_t>> tail_points(std::vector<Nanos> samples,
                                                               std::int64_t steps);

}  // namespace gpuwait
