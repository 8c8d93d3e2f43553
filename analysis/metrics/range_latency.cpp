#include "analysis/metrics/range_latency.hpp"

#include <set>

#include "analysis/metrics/range_jobs.hpp"

namespace gpuwait {

RangeLatency measure_range(const Analysis& analysis, const std::string& name) {
  const RangeJobs& found = analysis.jobs_of(name);
  RangeLatency range{
      .name = name, .ops_of_other_threads = found.ops_of_other_threads, .closes_early = found.closes_early};
  for (const RangeJob& each : found.jobs) {
    const Interval open = each.range->open;
    JobTimes times = times_of({.release = open.start, .seen = open.end, .whole = each.whole}, each.ops);
    if (range.closes_early) times.completion.reset();
    range.jobs.push_back({each.range->process, open.start, times});
    range.overlapping += each.whole ? 0 : 1;
  }
  return range;
}

void append_range_rows(std::vector<SummaryRow>& rows, const RangeLatency& range) {
  std::set<std::optional<ProcessId>> owners;
  for (const RangeSample& job : range.jobs) owners.insert(job.process);
  if (owners.size() > 1) owners.insert(std::nullopt);
  for (const std::optional<ProcessId> process : owners) {
    for (const auto& [metric, field] : {std::pair{Metric::start_latency, &JobTimes::start_latency},
                                        {Metric::release_lag, &JobTimes::release_lag},
                                        {Metric::launch_latency, &JobTimes::launch_latency},
                                        {Metric::response, &JobTimes::response},
                                        {Metric::completion, &JobTimes::completion}}) {
      std::vector<Nanos> samples;
      for (const RangeSample& job : range.jobs) {
        const std::optional<Nanos> sample = job.times.*field;
        if (sample && process.value_or(job.process) == job.process) samples.push_back(*sample);
      }
      append_distribution(rows, {.process = process, .range = range.name}, metric, std::move(samples));
    }
  }
}

}  // namespace gpuwait
