#include <iostream>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/explanation.hpp"
#include "trace/pattern.hpp"

namespace gpuwait {

void explain_command(const TraceArguments& traces, const ExplainArguments& arguments, Format format) {
  Selection selection{.task = arguments.task, .in_ranges = !traces.ranges.empty(), .top = arguments.top};
  if (arguments.kernel) selection.name = Pattern(*arguments.kernel, "--kernel");
  const Traces loaded(traces, {.summarize = outline});
  if (format == Format::csv) loaded.print_warnings();
  print_explanations(std::cout, loaded.reports(), selection, format);
}

}  // namespace gpuwait
