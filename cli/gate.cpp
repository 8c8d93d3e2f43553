#include "cli/gate.hpp"

#include <iostream>

#include "cli/option_values.hpp"
#include "scenarios/budget_loader.hpp"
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
