#pragma once

#include <string>
#include <vector>

#include "analysis/gate/gate.hpp"
#include "reports/document/document.hpp"

// What the reports of check and compare both do with a list of checks.
namespace gpuwait {

using Checks = std::vector<const Check*>;

Checks with_outcome(const Judgement& judgement, Outcome outcome);
// The doubts, and how the baseline differs.
std::vector<std::string> cautions(const Judgement& judgement);
// Sentences on the worst few: one statistic of each figure, and no remedy twice.
std::vector<std::string> explained(Checks checks, std::size_t most);

std::string cell(const std::optional<Reading>& reading);
// Unless it is empty. A long one is cut, and says so.
void add_table(Section& section, TextTable table);

}  // namespace gpuwait
