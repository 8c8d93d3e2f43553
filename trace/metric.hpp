#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "text/units.hpp"

namespace gpuwait {

// Files and reports hold these by name. docs/metrics.md defines them.
enum class Metric : std::uint8_t {
  start_latency,
  release_lag,
  launch_latency,
  head_latency,
  response,
  completion,
  cpu_time,
  call_time,
  duration,
  executing,
  slowdown,
  throughput,
  bandwidth,
  concurrency,
  serialization,
  slice_length,
  switch_cost,
  gpu_share,
  clock_disagreement,
  wait,  // these two need a cause, and are no rows of the summary
  wait_share,
  job_time,
  job_period,
  span,
  compute,
  exposed_communication,
  exposed_copy,
  idle,
  total_time,
  time_share,
  bytes,
};

enum class Stat : std::uint8_t { min, mean, p50, p90, p99, p99_9, max, value };

// Whose figure a metric is.
enum class Scope : std::uint8_t {
  task,     // a task's only
  step,     // a task's, or a named step's
  process,  // a process's, or all processes' together
  device,   // all tasks' together
  job,      // of a job's time, or a GPU's: a budget file can name it, and a scenario cannot
  report,   // only in reports: no expectation or budget can name it
};

struct MetricInfo {
  Metric metric;
  std::string_view name;
  Unit unit;
  Scope scope;
  bool distribution;  // if not, its one stat is `value`
};

std::span<const MetricInfo> all_metrics();
const MetricInfo& info(Metric metric);
std::optional<Metric> metric_named(std::string_view name);

std::span<const Stat> all_stats();
std::string_view name_of(Stat stat);
std::optional<Stat> stat_named(std::string_view name);

// As in CSV and JSON: "ns", "ratio", "jobs/s", "bytes/s".
std::string_view name_of(Unit unit);

}  // namespace gpuwait
