#include <iostream>

#include "cli/commands.hpp"
#include "reports/document/table.hpp"
#include "scenarios/library.hpp"
#include "scenarios/loader.hpp"

namespace gpuwait {

void list_command(Format format) {
  TextTable table{.header = {"name", "question"}};
  for (const BuiltIn& scenario : library_scenarios()) {
    const std::string name(scenario.name);
    table.rows.push_back({name, load_scenario(find_scenario(name)).question.text});
  }
  print_table(std::cout, table, format);
}

}  // namespace gpuwait
