#pragma once

#include <string>
#include <vector>

#include "reports/document/table.hpp"
#include "reports/explain/explanation.hpp"

// The parts of the explanation that the terminal and the page share.
namespace gpuwait {

struct FindingLines {
  std::string sentence;
  std::string advice;  // empty if there is none, or an earlier finding gave the same
};

// Never empty: it may say that nothing is held up.
std::vector<FindingLines> finding_lines(const Explanation& explanation);

// The causes that held any op, the costliest first.
TextTable cause_table(const Diagnosis& diagnosis);
std::string unexplained_line(const Diagnosis& diagnosis);

}  // namespace gpuwait
