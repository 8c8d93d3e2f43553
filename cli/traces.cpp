#include "cli/traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "collectors/import/open_trace.hpp"
#include "collectors/join/merge.hpp"
#include "collectors/record/spool_folder.hpp"
#include "reports/document/wording.hpp"
#include "reports/warnings.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

struct Timeline {
  std::string first_path;
  std::vector<Trace> traces;
};

std::vector<Timeline> open_timelines(const std::vector<std::string>& paths, Merge merge) {
  std::vector<Timeline> timelines;
  for (const std::string& path : paths) {
    Trace trace = is_spool_folder(path) ? read_spool_folder(path).merge_all() : open_trace(path);
    const auto is_beside = [&](const Trace& other) { return ran_together(other, trace); };
    auto home = std::ranges::find_if(timelines, [&](const Timeline& timeline) {
      return joins_timeline(trace, timeline.traces) &&
             (merge == Merge::all || std::ranges::any_of(timeline.traces, is_beside));
    });
    if (home == timelines.end()) home = timelines.insert(home, {.first_path = path});
    home->traces.push_back(std::move(trace));
  }
  return timelines;
}

}  // namespace

void require_ranges(std::span<const std::string> ranges, std::span<const Report> reports) {
  if (ranges.empty()) return;
  std::set<std::string> present;
  for (const Report& report : reports) {
    const Trace& trace = report.trace();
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

std::vector<Report> open_reports(const TraceArguments& arguments, Merge merge) {
  std::vector<Report> reports;
  for (Timeline& timeline : open_timelines(arguments.paths, merge)) {
    const std::int64_t others = std::ssize(timeline.traces) - 1;
    reports.emplace_back(
        timeline.first_path + (others > 0 ? " and " + counted(others, "other file") + " of its host" : ""),
        merged(std::move(timeline.traces)), arguments.ranges);
  }
  return reports;
}

void print_warnings(std::span<const Report> reports) {
  for (const Report& report : reports) {
    for (const std::string& warning : warnings_of(report))
      std::cerr << paragraph(report.path + ": " + warning, 2);
  }
}

}  // namespace gpuwait
