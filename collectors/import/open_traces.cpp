#include "collectors/import/open_traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "collectors/import/open_trace.hpp"
#include "collectors/join/merge.hpp"
#include "collectors/record/spool_folder.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"
#include "text/units.hpp"

namespace gpuwait {

std::vector<NamedTrace> open_traces(std::span<const std::string> paths, Merge merge) {
  struct Group {
    std::string name;
    std::vector<Trace> traces;
  };
  std::vector<Group> groups;
  for (const std::string& path : paths) {
    Trace trace = is_spool_folder(path) ? read_spool_folder(path).merge_all() : open_trace(path);
    const auto is_simultaneous = [&](const Trace& other) { return ran_together(other, trace); };
    auto group = std::ranges::find_if(groups, [&](const Group& each) {
      return joins_timeline(trace, each.traces) &&
             (merge == Merge::all || std::ranges::any_of(each.traces, is_simultaneous));
    });
    if (group == groups.end()) group = groups.insert(group, {.name = path});
    group->traces.push_back(std::move(trace));
  }
  std::vector<NamedTrace> opened;
  for (auto& [name, traces] : groups) {
    if (const std::int64_t others = std::ssize(traces) - 1; others > 0)
      name += fmt::format(" and {} other file{} of its host", format_count(others), others == 1 ? "" : "s");
    opened.push_back({name, merged(std::move(traces))});
  }
  return opened;
}

void require_ranges(std::span<const std::string> ranges, std::span<const NamedTrace> traces) {
  if (ranges.empty()) return;
  std::set<std::string> present;
  for (const auto& [file, trace] : traces) {
    for (const Range& range : trace.ranges) present.insert(trace.names[range.name]);
  }
  for (const std::string& name : ranges) {
    if (present.contains(name)) continue;
    constexpr std::size_t most_offered = 20;
    std::vector<std::string> offered(present.begin(), present.end());
    std::ranges::stable_partition(
        offered, [&](const std::string& other) { return other.starts_with(name.substr(0, 3)); });
    offered.resize(std::min(offered.size(), most_offered));
    throw InputError(
        fmt::format("--range {}: no range has that name; {}", name,
                    present.empty() ? "the trace has no NVTX ranges at all" : suggest(name, offered)));
  }
}

}  // namespace gpuwait
