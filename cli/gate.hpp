#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "reports/gate/gate_report.hpp"

// What check and compare share.
namespace gpuwait {

Demands demands_of(const GateArguments& arguments);

void print_gate_report(const GateReport& report, const std::vector<Section>& sections,
                       const GateArguments& arguments);

}  // namespace gpuwait
