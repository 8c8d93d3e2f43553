#include "cli/gate.hpp"

#include <iostream>

#include "cli/option_values.hpp"
#include "scenarios/budget_loader.hpp"
#include "text/error.hpp"
#include "text/pattern.hpp"
#include "text/printable.hpp"

namespace gpuwait {

Demands demands_of(const GateArguments& arguments) {
  Demands demands{.tolerance = tolerance_option(arguments.tolerance), .tasks = arguments.tasks};
  for (const std::string& path : arguments.budgets)
    std::ranges::move(load_budgets(path), std::back_inserter(demands.budgets));
  for (const std::string& text : arguments.kernels) {
    std::ignore = Pattern(text, "--kernel");
    demands.selectors.push_back({Selector::Kind::pattern, text});
  }
  for (const std::string& name : arguments.ranges) demands.selectors.push_back({Selector::Kind::range, name});
  return demands;
}

ObservedTraces::ObservedTraces(const std::vector<std::string>& paths, const Demands& demands)
    : reports_(open_reports({paths, demands.ranges()}, Merge::simultaneous)), ranges_(demands.ranges()) {
  for (const Report& report : reports_) {
    const Report& first = *std::ranges::find(
        reports_, report.trace().ops, [](const Report& each) -> const auto& { return each.trace().ops; });
    if (&first != &report && !report.trace().ops.empty())
      throw InputError(report.path + " is the same run as " + first.path +
                       ", and would count twice; give it once");
    observations_.emplace_back(*report.analysis);
  }
}

void ObservedTraces::add(const std::string& path, Trace trace) {
  observations_.emplace_back(*reports_.emplace_back(path, std::move(trace), ranges_).analysis);
}

void print_gate_report(const GateReport& report, const std::vector<Section>& sections,
                       const GateArguments& arguments) {
  if (arguments.format == "markdown") {
    write_markdown(std::cout, sections);
  } else if (arguments.format == "json") {
    write_gate_json(std::cout, report);
  } else if (arguments.format == "table") {
    print_sections(std::cout, sections);
  } else {
    write_gate_csv(std::cout, report);
    for (const std::string& caution : sections.front().paragraphs) std::cerr << paragraph(caution, 2);
  }
}

}  // namespace gpuwait
