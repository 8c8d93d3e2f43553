#include <iostream>

#include "cli/commands.hpp"
#include "scenarios/loader.hpp"
#include "text/printable.hpp"

namespace gpuwait {

void show_command(const std::string& name) {
  const std::string text = find_scenario(name).text;
  std::cout << printable_lines(text);
  if (text.find("[[answer]]") != std::string::npos) {
    std::cout << "\n# The [[answer]] sentences describe the mix as it stands. If you change it, reword or "
                 "remove them.\n";
  }
}

}  // namespace gpuwait
