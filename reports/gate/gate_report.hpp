#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "analysis/gate/gate.hpp"
#include "reports/document/document.hpp"

namespace gpuwait {

// A judgement, and the files behind it.
struct GateReport {
  Judgement judgement;
  std::string subject;                 // the scenario's name, or the trace's path
  std::vector<std::string> traces;     // that were read, or the one that was saved
  std::vector<std::string> baselines;  // read
  int runs = 1;
  bool saved = false;
};

// The first section's heading is the verdict.
std::vector<Section> check_sections(const GateReport& report);
std::vector<Section> comparison_sections(const GateReport& report);

void write_gate_json(std::ostream& out, const GateReport& report);
void write_gate_csv(std::ostream& out, const GateReport& report);
// An undecided check is an error, so that no CI system shows it as passed.
void write_junit(std::ostream& out, const GateReport& report);

}  // namespace gpuwait
