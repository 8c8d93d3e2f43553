#include <iostream>

#include "cli/commands.hpp"
#include "reports/text.hpp"
#include "scenarios/loader.hpp"

namespace gpuwait {

void show_command(const std::string& name) { std::cout << printable_lines(find_scenario(name).text); }

}  // namespace gpuwait
