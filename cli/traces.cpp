#include "cli/traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "analysis/estimated_slices.hpp"
#include "collectors/import/open_trace.hpp"
#include "collectors/record/spool_folder.hpp"
#include "reports/summary_report.hpp"
#include "reports/text.hpp"
#include "reports/warnings.hpp"
#include "reports/wording.hpp"
#include "scenarios/load/spelling.hpp"
#include "trace/error.hpp"
#include "trace/merge.hpp"

namespace gpuwait {
namespace {

struct Timeline {
  std::string first_path;
  std::vector<Trace> traces;
};

std::vector<Timeline> open_timelines(const std::vector<std::string>& paths, bool runs_apart) {
  std::vector<Timeline> timelines;
  for (const std::string& path : paths) {
    Trace trace = is_spool_folder(path) ? read_spool_folder(path).merge_all() : open_trace(path);
    const auto is_beside = [&](const Trace& other) { return ran_together(other, trace); };
    auto home = std::ranges::find_if(timelines, [&](const Timeline& timeline) {
      return joins_timeline(trace, timeline.traces) &&
             (!runs_apart || std::ranges::any_of(timeline.traces, is_beside));
    });
    if (home == timelines.end()) home = timelines.insert(home, {.first_path = path});
    home->traces.push_back(std::move(trace));
  }
  return timelines;
}

void check_ranges(std::span<const std::string> wanted, const std::deque<Trace>& traces) {
  if (wanted.empty()) return;
  std::set<std::string> present;
  for (const Trace& trace : traces) {
    for (const Range& range : trace.ranges) present.insert(trace.names[range.name]);
  }
  for (const std::string& name : wanted) {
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

}  // namespace

Traces::Traces(const TraceArguments& arguments, Opening opening) : opening_(opening) {
  for (Timeline& timeline : open_timelines(arguments.paths, opening.runs_apart)) {
    const std::int64_t others = std::ssize(timeline.traces) - 1;
    add(timeline.first_path + (others > 0 ? " and " + counted(others, "other file") + " of its host" : ""),
        merged(std::move(timeline.traces)), arguments.ranges);
  }
  check_ranges(arguments.ranges, traces_);
}

void Traces::add(const std::string& path, Trace trace, std::span<const std::string> ranges) {
  estimate_time_slices(trace);
  const Trace& kept = traces_.emplace_back(std::move(trace));
  reports_.push_back({.path = path, .trace = &kept, .summary = opening_.summarize(kept, ranges)});
}

void Traces::print(Format format, bool all_metrics) const {
  if (format == Format::csv) print_warnings();
  print_summaries(std::cout, reports_, format, all_metrics);
}

void Traces::print_warnings() const {
  for (const Report& report : reports_) {
    for (const std::string& warning : warnings_of(report))
      std::cerr << paragraph(report.path + ": " + warning, 2);
  }
}

}  // namespace gpuwait
