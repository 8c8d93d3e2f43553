#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/stats/statistics.hpp"
#include "trace/id.hpp"
#include "trace/metric.hpp"

namespace gpuwait {

// Whose figure a row is. With no task, kernel or range it is the process's, or with no process the device's.
struct RowOwner {
  std::optional<TrialId> trial;      // absent in a trace without trials
  std::optional<DeviceId> device;    // a task's, if all its work ran on one
  std::optional<ProcessId> process;  // a task's, if all its copies ran in one
  std::optional<std::string> task;
  std::optional<std::uint32_t> copy;  // absent for all copies together
  std::optional<std::string> step;    // absent for the whole job
  std::optional<std::string> kernel;  // only in a trace without trials
  std::optional<std::string> range;
  bool overloaded = false;  // the task fell behind its schedule

  bool operator==(const RowOwner&) const = default;
};

// One line of summary.csv. What is unknown has no row.
struct SummaryRow {
  RowOwner owner;
  Metric metric = Metric::start_latency;
  Stat stat = Stat::value;
  Estimate estimate;  // in the metric's unit
  std::int64_t samples = 0;

  bool operator==(const SummaryRow&) const = default;
};

// An overloaded task's times since release would have gone on growing had the run been longer.
bool is_lower_bound(const SummaryRow& row);

// Appends a row for each stat of `samples`, or none if there are no samples.
void append_distribution(std::vector<SummaryRow>& rows, const RowOwner& owner, Metric metric,
                         std::vector<Nanos> samples);

}  // namespace gpuwait
