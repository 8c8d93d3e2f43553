#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands.hpp"
#include "reports/document/table.hpp"
#include "scenarios/check/machine_check.hpp"
#include "text/error.hpp"

namespace gpuwait {

void doctor_command(int device, Format format) {
  constexpr std::array status_names{"ok", "warning", "problem"};
  const std::vector<MachineFinding> findings = check_machine(device);
  TextTable table{.header = {"check", "status", "finding"}};
  for (const auto& [check, status, text] : findings)
    table.rows.push_back({check, status_names.at(index_of(status)), text});
  print_table(std::cout, table, format);
  if (std::ranges::count(findings, MachineFinding::Status::problem, &MachineFinding::status) > 0)
    throw RunError("gpuwait cannot measure on this machine. It can still read traces.");
}

}  // namespace gpuwait
