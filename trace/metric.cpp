#include "trace/metric.hpp"

#include <algorithm>
#include <array>

#include "trace/id.hpp"

namespace gpuwait {
namespace {

constexpr auto metrics = std::to_array<MetricInfo>({
    {Metric::start_latency, "start_latency", Unit::nanoseconds, Scope::step, true},
    {Metric::release_lag, "release_lag", Unit::nanoseconds, Scope::step, true},
    {Metric::launch_latency, "launch_latency", Unit::nanoseconds, Scope::step, true},
    {Metric::head_latency, "head_latency", Unit::nanoseconds, Scope::step, true},
    {Metric::response, "response", Unit::nanoseconds, Scope::step, true},
    {Metric::completion, "completion", Unit::nanoseconds, Scope::task, true},
    {Metric::cpu_time, "cpu_time", Unit::nanoseconds, Scope::task, true},
    {Metric::call_time, "call_time", Unit::nanoseconds, Scope::step, true},
    {Metric::duration, "duration", Unit::nanoseconds, Scope::step, true},
    {Metric::executing, "executing", Unit::nanoseconds, Scope::step, true},
    {Metric::slowdown, "slowdown", Unit::ratio, Scope::task, false},
    {Metric::throughput, "throughput", Unit::jobs_per_second, Scope::task, false},
    {Metric::bandwidth, "bandwidth", Unit::bytes_per_second, Scope::task, false},
    {Metric::concurrency, "concurrency", Unit::ratio, Scope::device, false},
    {Metric::serialization, "serialization", Unit::ratio, Scope::device, false},
    {Metric::slice_length, "slice_length", Unit::nanoseconds, Scope::process, true},
    {Metric::switch_cost, "switch_cost", Unit::nanoseconds, Scope::device, true},
    {Metric::gpu_share, "gpu_share", Unit::ratio, Scope::process, false},
    {Metric::clock_disagreement, "clock_disagreement", Unit::nanoseconds, Scope::device, true},
    {Metric::wait, "wait", Unit::nanoseconds, Scope::step, true},
    {Metric::wait_share, "wait_share", Unit::ratio, Scope::step, false},
    {Metric::job_time, "job_time", Unit::nanoseconds, Scope::job, true},
    {Metric::job_period, "job_period", Unit::nanoseconds, Scope::job, true},
    {Metric::span, "span", Unit::nanoseconds, Scope::job, false},
    {Metric::compute, "compute", Unit::nanoseconds, Scope::job, false},
    {Metric::exposed_communication, "exposed_communication", Unit::nanoseconds, Scope::job, false},
    {Metric::exposed_copy, "exposed_copy", Unit::nanoseconds, Scope::job, false},
    {Metric::idle, "idle", Unit::nanoseconds, Scope::job, false},
    {Metric::total_time, "total_time", Unit::nanoseconds, Scope::report, false},
    {Metric::time_share, "time_share", Unit::ratio, Scope::report, false},
    {Metric::bytes, "bytes", Unit::bytes, Scope::report, false},
});
static_assert(std::ranges::is_sorted(metrics, {}, &MetricInfo::metric) &&
              index_of(metrics.back().metric) + 1 == metrics.size());

constexpr std::array stats{Stat::min, Stat::mean,  Stat::p50, Stat::p90,
                           Stat::p99, Stat::p99_9, Stat::max, Stat::value};
constexpr auto stat_names =
    std::to_array<std::string_view>({"min", "mean", "p50", "p90", "p99", "p99.9", "max", "value"});
constexpr auto unit_names = std::to_array<std::string_view>({"ns", "ratio", "jobs/s", "bytes/s", "bytes"});

}  // namespace

std::span<const MetricInfo> all_metrics() { return metrics; }

const MetricInfo& info(Metric metric) { return metrics.at(index_of(metric)); }

std::optional<Metric> metric_named(std::string_view name) {
  for (const MetricInfo& each : metrics) {
    if (each.name == name) return each.metric;
  }
  return std::nullopt;
}

std::span<const Stat> all_stats() { return stats; }

std::string_view name_of(Stat stat) { return stat_names.at(index_of(stat)); }

std::optional<Stat> stat_named(std::string_view name) {
  for (const Stat stat : stats) {
    if (name_of(stat) == name) return stat;
  }
  return std::nullopt;
}

std::string_view name_of(Unit unit) { return unit_names.at(index_of(unit)); }

}  // namespace gpuwait
