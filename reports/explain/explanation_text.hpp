#pragma once

#include <string>
#include <vector>

#include "reports/document/document.hpp"
#include "reports/explain/explanation.hpp"

namespace gpuwait {

// What `gpuwait explain` prints: the answer, in at most so many lines unless the selection asks for more.
std::vector<Section> explanation_sections(const Explanation& explanation, std::size_t lines);
// Why single ops waited. The web page shows the parts that follow too.
std::vector<Section> wait_sections(const Explanation& explanation);

// Never empty: it may say that nothing is held up. No advice is given twice.
std::vector<Statement> finding_lines(const Explanation& explanation);

// The causes that held any op, the costliest first.
TextTable cause_table(const Diagnosis& diagnosis);
std::string unexplained_line(const Diagnosis& diagnosis);

// Whether the answer on healthy jobs goes on to the top finding: a wait that does not delay their end.
bool tells_top_finding(const Explanation& explanation, const PathProfile& profile);

}  // namespace gpuwait
