#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/summary/summary_report.hpp"

namespace gpuwait {

void summary_command(const TraceArguments& traces, Format format, bool all_metrics) {
  const std::vector<Report> reports = open_reports(traces);
  if (format == Format::csv) print_warnings(reports);
  print_summaries(std::cout, reports, format, all_metrics);
}

}  // namespace gpuwait
