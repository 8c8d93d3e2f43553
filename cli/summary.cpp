#include "cli/commands.hpp"
#include "cli/traces.hpp"

namespace gpuwait {

void summary_command(const TraceArguments& traces, Format format, bool all_metrics) {
  Traces(traces).print(format, all_metrics);
}

}  // namespace gpuwait
