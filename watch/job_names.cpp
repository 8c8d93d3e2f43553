#include "watch/job_names.hpp"

#include "analysis/jobs/range_jobs.hpp"

namespace gpuwait {

const std::string* job_name_of(const std::string& range, const JobNames& names) {
  auto found = names.find(range);
  if (found == names.end() && !names.empty()) found = names.find(family_of(range));
  return found == names.end() ? nullptr : &*found;
}

std::optional<OpenJob> oldest_open_job(const ProcessSnapshot& process, const JobNames& names) {
  if (!process.latest) return std::nullopt;
  const KeptChunk& latest = *process.latest;
  std::optional<OpenJob> oldest;
  for (const RangeActivity& range : latest.chunk.activity.open_ranges) {
    const std::string* name = job_name_of(latest.chunk.activity.names.at(range.name), names);
    const Nanos open = latest.written - latest.on_host(range.start);
    if (name != nullptr && (!oldest || open > oldest->open)) oldest = {*name, open};
  }
  return oldest;
}

}  // namespace gpuwait
