#include "cli/traces.hpp"

#include <iostream>

#include "collectors/import/open_traces.hpp"
#include "reports/warnings.hpp"
#include "text/printable.hpp"

namespace gpuwait {

std::vector<Report> open_reports(const TraceArguments& arguments) {
  std::vector<NamedTrace> traces = open_traces(arguments.paths, Merge::all);
  require_ranges(arguments.ranges, traces);
  std::vector<Report> reports;
  reports.reserve(traces.size());
  for (auto& [name, trace] : traces) reports.emplace_back(name, std::move(trace), arguments.ranges);
  return reports;
}

void print_warnings(std::span<const Report> reports) {
  for (const Report& report : reports) {
    for (const std::string& warning : warnings_of(report))
      std::cerr << paragraph(report.path + ": " + warning, 2);
  }
}

}  // namespace gpuwait
