#include "cli/gate.hpp"
#include "os/output_files.hpp"
#include "scenarios/check/gate_runs.hpp"

namespace gpuwait {

void compare_command(const GateArguments& arguments) {
  const Demands demands = demands_of(arguments);
  GateReport report{.traces = arguments.subjects, .baselines = arguments.baselines};
  std::vector<Section> sections;
  OutputFiles files({arguments.baselines.front(), arguments.subjects.front()});
  files.add("--html", arguments.html,
            [&](std::ostream& out) { write_page(out, "gpuwait compare", sections); });
  files.add("--markdown", arguments.markdown, [&](std::ostream& out) { write_markdown(out, sections); });

  const GateRuns baseline(arguments.baselines, demands);
  const GateRuns checked(arguments.subjects, demands);
  report.judgement = compare_runs(demands, checked.runs(), baseline.runs());
  sections = comparison_sections(report);
  print_gate_report(report, sections, arguments);
  files.write();
}

}  // namespace gpuwait
