#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpuwait {

// The columns of each CSV file, in order. jobs.csv and summary.csv go on with one for each parameter.
namespace columns {

inline constexpr auto ops = std::to_array<std::string_view>({"op_id",
                                                             "point",
                                                             "process",
                                                             "device",
                                                             "stream",
                                                             "priority",
                                                             "kind",
                                                             "name",
                                                             "task",
                                                             "job",
                                                             "launch_ns",
                                                             "start_ns",
                                                             "end_ns",
                                                             "executing_ns",
                                                             "alone",
                                                             "copy",
                                                             "step",
                                                             "stream_name",
                                                             "pid",
                                                             "bytes",
                                                             "launch_end_ns",
                                                             "probe_start_ns",
                                                             "probe_end_ns",
                                                             "last_placed_ns",
                                                             "trace",
                                                             "correlation",
                                                             "executing_estimated"});

inline constexpr auto jobs = std::to_array<std::string_view>(
    {"point", "alone", "task", "job", "release_ns", "start_ns", "end_ns", "start_latency_ns", "response_ns",
     "process", "copy", "release_lag_ns", "launch_latency_ns", "completion_ns", "cpu_time_ns", "trace"});

inline constexpr auto summary = std::to_array<std::string_view>(
    {"point", "alone", "device", "process", "task", "kernel", "range", "metric", "stat", "value", "unit",
     "ci_low", "ci_high", "samples", "copy", "step", "overloaded", "trace"});

inline constexpr auto blocks =
    std::to_array<std::string_view>({"op_id", "block", "sm", "start_ns", "end_ns", "trace"});

inline constexpr auto slices = std::to_array<std::string_view>(
    {"point", "process", "device", "start_ns", "end_ns", "source", "alone", "pid", "context_id", "trace"});

inline constexpr auto waits = std::to_array<std::string_view>(
    {"op_id", "op_name", "process", "stream", "phase", "cause", "start_ns", "duration_ns", "blocker_id",
     "blocker_name", "root_cause", "root_name", "confidence", "detail", "trace", "at_head_ns"});
// Columns that came later. A parameter could already have such a name, and still can.
inline constexpr auto later_waits = std::to_array<std::string_view>({"reason"});

}  // namespace columns

// A parameter may not take such a name.
constexpr bool is_csv_column(std::string_view name) {
  const auto among = [name](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  return among(columns::ops) || among(columns::jobs) || among(columns::summary) || among(columns::blocks) ||
         among(columns::slices) || among(columns::waits);
}

}  // namespace gpuwait
