#include "reports/gate/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"

namespace gpuwait {

Checks with_outcome(const Judgement& judgement, Outcome outcome) {
  Checks checks;
  for (const Check& check : judgement.checks) {
    if (check.outcome == outcome) checks.push_back(&check);
  }
  return checks;
}

std::string cell(const std::optional<Reading>& reading) { return reading ? reading_cell(*reading) : ""; }

void add_table(Section& section, TextTable table) {
  // Enough to read, and to fit in a comment on a pull request. JSON, CSV and JUnit have everything.
  if (constexpr std::size_t most_rows = 60; table.rows.size() > most_rows) {
    section.paragraphs.push_back(fmt::format("The first {} of {}; --format json has all.", most_rows,
                                             counted(std::ssize(table.rows), "row")));
    table.rows.resize(most_rows);
  }
  if (!table.rows.empty()) section.tables.push_back(std::move(table));
}

std::vector<std::string> cautions(const Judgement& judgement) {
  std::vector<std::string> sentences = judgement.doubts;
  sentences.insert(sentences.end(), judgement.differences.begin(), judgement.differences.end());
  return sentences;
}

std::vector<std::string> explained(Checks checks, std::size_t most) {
  std::ranges::stable_sort(checks, std::greater{}, [](const Check* check) {
    return std::pair(!check->criterion.is_detail,
                     check->change ? check->change->difference.value / check->change->tolerance : HUGE_VAL);
  });
  std::vector<std::string> sentences;
  std::set<std::string> said;
  std::size_t shown = 0;
  for (const Check* check : checks) {
    const std::string figure =
        check->criterion.is_budget() ? evidence_sentence(*check) : metric_phrase(check->criterion);
    if (!said.insert(figure).second || ++shown > most) continue;
    sentences.push_back(evidence_sentence(*check));
    for (const std::string& sentence : blame_sentences(*check)) {
      if (said.insert(sentence).second) sentences.push_back(sentence);
    }
  }
  return sentences;
}

}  // namespace gpuwait
