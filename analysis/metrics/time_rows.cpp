#include "analysis/metrics/time_rows.hpp"

#include <array>

namespace gpuwait {
namespace {

std::array<std::pair<Metric, Nanos>, 5> parts_of(const GpuTime& time) {
  return {{{Metric::span, time.span()},
           {Metric::compute, time.compute},
           {Metric::exposed_communication, time.exposed_communication},
           {Metric::exposed_copy, time.exposed_copy},
           {Metric::idle, time.idle}}};
}

bool is_whole_set(const RowOwner& owner, const JobSet& set) {
  return owner.trial == set.trial && (set.trial ? owner.task : owner.range) == set.name && !owner.step &&
         !owner.copy;
}

std::vector<SummaryRow> job_time_rows(const RowOwner& owner, const Analysis& analysis, const JobSet& set) {
  std::vector<Nanos> job_times;
  std::array<std::vector<Nanos>, 5> samples;
  for (const TimedJob& job : set.jobs) {
    if (!job.counts() || owner.process.value_or(job.thread.process) != job.thread.process) continue;
    job_times.push_back(job.job_time());
    for (std::size_t part = 0; const auto& [metric, time] : parts_of(gpu_time_of(job, analysis)))
      samples.at(part++).push_back(time);
  }
  std::vector<SummaryRow> rows;
  append_distribution(rows, owner, Metric::job_time, std::move(job_times));
  for (std::size_t part = 0; const auto& [metric, time] : parts_of({}))
    append_distribution(rows, owner, metric, std::move(samples.at(part++)));
  return rows;
}

}  // namespace

void append_gpu_time_rows(std::vector<SummaryRow>& rows, const Analysis& analysis, const DeviceWork& work) {
  if (!work.whole) return;
  const GpuActivities& gpu = analysis.activities_of(work);
  for (const auto& [metric, time] : parts_of(gpu.during(gpu.extent())))
    rows.push_back({{work.trial, work.device},
                    metric,
                    Stat::value,
                    {static_cast<double>(time.count())},
                    std::ssize(work.ops)});
}

void insert_job_time_rows(std::vector<SummaryRow>& rows, const Analysis& analysis, const JobSet& set) {
  for (auto row = rows.end(); row != rows.begin() && row[-1].owner.trial == set.trial;) {
    const RowOwner owner = row[-1].owner;
    if (is_whole_set(owner, set)) {
      const std::vector<SummaryRow> more = job_time_rows(owner, analysis, set);
      row = rows.insert(row, more.begin(), more.end());
    }
    while (row != rows.begin() && row[-1].owner == owner) --row;
  }
}

}  // namespace gpuwait
