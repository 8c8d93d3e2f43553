#include "analysis/metrics/range_latency.hpp"

#include <set>

namespace gpuwait {

RangeLatency measure_range(const JobSet& set) {
  RangeLatency range{.name = set.name,
                     .detected = set.detected,
                     .ops_of_other_threads = set.ops_of_other_threads,
                     .closes_early = set.closes_early};
  const bool has_range = set.source == JobSet::Source::range || set.source == JobSet::Source::profiler_steps;
  for (const TimedJob& each : set.jobs) {
    JobTimes times = times_of({.release = each.release, .seen = each.close, .whole = each.whole}, each.ops);
    if (range.closes_early || !has_range) times.completion.reset();
    range.jobs.push_back({each.id, each.thread.process, each.release, times});
    if (each.whole) continue;
    ++range.overlapping;
    range.longest_overlapping = std::max(range.longest_overlapping, each.close - each.release);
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
