#include "watch/job_names.hpp"

#include <algorithm>

#include "analysis/jobs/range_jobs.hpp"

namespace gpuwait {

const std::string* job_name_of(const std::string& range, const JobNames& names) {
  auto found = names.find(range);
  if (found == names.end() && !names.empty()) found = names.find(family_of(range));
  return found == names.end() ? nullptr : &*found;
}

std::vector<OpenJob> open_jobs_of(const ProcessSnapshot& process, const JobNames& names) {
  std::vector<OpenJob> jobs;
  if (!process.latest) return jobs;
  const KeptChunk& latest = *process.latest;
  for (const RangeActivity& range : latest.chunk.activity.open_ranges) {
    if (const std::string* name = job_name_of(latest.chunk.activity.names.at(range.name), names))
      jobs.push_back({*name, range.thread, latest.written - latest.on_host(range.start)});
  }
  return jobs;
}

std::optional<OpenJob> oldest_open_job(const ProcessSnapshot& process, const JobNames& names) {
  const std::vector<OpenJob> jobs = open_jobs_of(process, names);
  return jobs.empty() ? std::nullopt : std::optional(std::ranges::max(jobs, {}, &OpenJob::open));
}

}  // namespace gpuwait
