#pragma once

#include <functional>

#include "analysis/gate/criteria.hpp"
#include "analysis/path/job_graph.hpp"

// The samples of a criterion whose metric is a job's time, or a part of it.
namespace gpuwait {

bool is_of_jobs(const Measure& measure);

// Null for a scenario, and for a trace without ops.
const JobSet* detected_jobs(const Observation& run);
// Null if the run has no such jobs.
const JobSet* job_set_of(const Observation& run, const Criterion& criterion);

// As a share of the jobs' own time.
double time_between_jobs(RunSet run_set, const Criterion& criterion);

// The jobs that count, each with its path.
void for_each_path(const Observation& run, const Criterion& criterion,
                   const std::function<void(const TimedJob&, std::span<const Segment>)>& visit);

// A share is in billionths.
inline constexpr double whole_share = 1e9;
// Of one job. Only a reason needs the path.
Nanos part_of_job(const Analysis& analysis, const MetricMeasure& measure, const TimedJob& job,
                  std::span<const Segment> path);
// In the order of the jobs' release.
std::vector<Nanos> job_samples(const Observation& run, const Criterion& criterion);

}  // namespace gpuwait
