#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/explain/explanation.hpp"
#include "text/pattern.hpp"

namespace gpuwait {

void explain_command(const TraceArguments& traces, const ExplainArguments& arguments, Format format) {
  Selection selection{.task = arguments.task, .in_ranges = !traces.ranges.empty(), .top = arguments.top};
  if (arguments.kernel) selection.name = Pattern(*arguments.kernel, "--kernel");
  const std::vector<Report> reports = open_reports(traces);
  if (format == Format::csv) print_warnings(reports);
  print_explanations(std::cout, reports, selection, format);
}

}  // namespace gpuwait
