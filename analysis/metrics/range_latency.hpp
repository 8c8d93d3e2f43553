#pragma once

#include <string>
#include <vector>

#include "analysis/jobs/job_set.hpp"
#include "analysis/metrics/job_times.hpp"
#include "analysis/metrics/summary_row.hpp"

namespace gpuwait {

struct RangeSample {
  JobId id{};
  ProcessId process{};
  Time release;
  JobTimes times;

  bool operator==(const RangeSample&) const = default;
};

// The openings of one range, or the jobs that were found without one.
struct RangeLatency {
  std::string name;
  bool detected = false;
  std::vector<RangeSample> jobs;
  std::int64_t overlapping = 0;  // jobs without GPU times, because their ops cannot be told apart
  Nanos longest_overlapping{};
  std::int64_t ops_of_other_threads = 0;  // launched meanwhile, and counted in no job
  bool closes_early = false;              // some close before their GPU work ends, so none has a completion

  bool operator==(const RangeLatency&) const = default;
};

RangeLatency measure_range(const JobSet& set);

// For all processes together and, if there are several, for each.
void append_range_rows(std::vector<SummaryRow>& rows, const RangeLatency& range);

}  // namespace gpuwait
