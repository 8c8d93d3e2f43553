#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/traces.hpp"
#include "reports/gate/gate_report.hpp"

// What check and compare share.
namespace gpuwait {

Demands demands_of(const GateArguments& arguments);

// Traces as the gate sees them.
class ObservedTraces {
 public:
  ObservedTraces(const std::vector<std::string>& paths, const Demands& demands);

  void add(const std::string& path, Trace trace);
  [[nodiscard]] RunSet runs() const { return observations_; }

 private:
  std::vector<Report> reports_;
  std::vector<std::string> ranges_;
  std::vector<Observation> observations_;
};

void print_gate_report(const GateReport& report, const std::vector<Section>& sections,
                       const GateArguments& arguments);

}  // namespace gpuwait
