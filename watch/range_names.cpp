#include "watch/range_names.hpp"

#include <algorithm>

#include "analysis/frameworks.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "reports/document/short_name.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_names_told = 8;
constexpr std::size_t most_outer_names = 64;

}  // namespace

bool is_named(const std::string& range, const std::optional<std::string>& name) {
  return name && (range == name || family_of(range) == name);
}

// A range closes after those inside it, so it comes after them.
std::optional<RangeNames::Outer> RangeNames::add(const WindowSnapshot& snapshot, std::uint64_t last_chunk,
                                                 const std::optional<std::string>& jobs) {
  std::optional<Outer> outer;
  const auto add_range = [&](std::int64_t pid, const KeptChunk& kept, const RangeActivity& range) {
    const std::string& name = kept.chunk.activity.names.at(range.name);
    const Interval open{kept.on_host(range.start), kept.on_host(range.end)};
    if (is_named(name, jobs)) {
      last_jobs_[{pid, range.thread}] = open;
      return;
    }
    if (is_library_range(name)) return;
    if (seen_.size() < most_names_told) seen_.insert(family_of(name));
    const auto job = last_jobs_.find({pid, range.thread});
    if (job == last_jobs_.end() || open.start < snapshot.whole.start || job->second.start < open.start ||
        job->second.end > open.end)
      return;
    if (around_.size() == most_outer_names) around_.clear();
    const auto [first, is_first] = around_.try_emplace(family_of(name), open.start);
    if (!is_first) outer = Outer{first->first, first->second};
  };
  for (const ProcessSnapshot& process : snapshot.processes) {
    for (const auto& kept : process.chunks) {
      if (kept->number <= last_chunk) continue;
      for (const RangeActivity& range : kept->chunk.activity.ranges)
        add_range(process.head.pid, *kept, range);
    }
  }
  std::erase_if(last_jobs_,
                [&](const auto& each) { return outer || each.second.end < snapshot.whole.start; });
  if (outer) around_.clear();
  return outer;
}

std::vector<std::string> RangeNames::others(const std::optional<std::string>& jobs) const {
  std::vector<std::string> names;
  for (const std::string& name : seen_) {
    if (!jobs || name != family_of(*jobs)) names.push_back(short_name(name));
  }
  return names;
}

}  // namespace gpuwait
