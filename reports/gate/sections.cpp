#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// Enough to read, and to fit in a comment on a pull request. JSON, CSV and JUnit have everything.
constexpr std::size_t most_rows = 60;
constexpr std::size_t most_explained = 6;

using Checks = std::vector<const Check*>;

Checks with_outcome(const Judgement& judgement, Outcome outcome) {
  Checks checks;
  for (const Check& check : judgement.checks) {
    if (check.outcome == outcome) checks.push_back(&check);
  }
  return checks;
}

std::string capitals(Outcome outcome) {
  return std::to_array<const char*>({"PASS", "FAIL", "UNDECIDED", "SKIPPED"}).at(index_of(outcome));
}

std::string cell(const std::optional<Reading>& reading) { return reading ? reading_cell(*reading) : ""; }

void add_table(Section& section, TextTable table) {
  if (table.rows.size() > most_rows) {
    section.paragraphs.push_back(fmt::format("The first {} of {}; --format json has all.", most_rows,
                                             counted(std::ssize(table.rows), "row")));
    table.rows.resize(most_rows);
  }
  if (!table.rows.empty()) section.tables.push_back(std::move(table));
}

std::string tally(const GateReport& report) {
  std::vector<std::string> parts;
  for (const auto& [outcome, word] : {std::pair{Outcome::fail, "failed"},
                                      {Outcome::undecided, "undecided"},
                                      {Outcome::pass, "passed"},
                                      {Outcome::skipped, "skipped"}}) {
    const auto count = std::ssize(with_outcome(report.judgement, outcome)) +
                       (outcome == Outcome::skipped ? report.judgement.unlisted : 0);
    if (count > 0) parts.push_back(format_count(count) + ' ' + word);
  }
  return (parts.empty() ? "nothing to compare" : joined(parts, ", ")) +
         (report.runs > 1 ? ", over " + counted(report.runs, "run") : "");
}

std::vector<std::string> cautions(const Judgement& judgement) {
  std::vector<std::string> sentences = judgement.doubts;
  sentences.insert(sentences.end(), judgement.differences.begin(), judgement.differences.end());
  return sentences;
}

// The worst few, each figure's p50 or p99 but not both, and no sentence twice.
Section explained(Checks checks) {
  std::ranges::stable_sort(checks, std::greater{}, [](const Check* check) {
    return check->change ? check->change->difference.value / check->change->tolerance : HUGE_VAL;
  });
  Section section;
  std::set<std::string> said;
  std::size_t shown = 0;
  for (const Check* check : checks) {
    const std::string figure =
        check->criterion.is_budget() ? evidence_sentence(*check) : metric_phrase(check->criterion);
    if (!said.insert(figure).second || ++shown > most_explained) continue;
    section.paragraphs.push_back(evidence_sentence(*check));
    for (const std::string& sentence : blame_sentences(*check)) {
      if (!sentence.starts_with("Try: ") || said.insert(sentence).second)
        section.paragraphs.push_back(sentence);
    }
  }
  return section;
}

Section skipped_section(const Judgement& judgement) {
  const Checks skipped = with_outcome(judgement, Outcome::skipped);
  if (skipped.empty()) return {};
  const Check* fullest = *std::ranges::max_element(
      skipped, {}, [](const Check* check) { return check->baseline ? check->baseline->samples : 0; });
  return {.paragraphs = {fmt::format("Skipped {} that the baseline lacks or has too seldom, such as {}",
                                     counted(std::ssize(skipped) + judgement.unlisted, "figure"),
                                     figure_phrase(fullest->criterion) + " (" + fullest->reason + ").")}};
}

// What matters most comes first.
constexpr std::array<std::string_view, 6> comparison_words{"worse", "better",    "gone",
                                                           "new",   "undecided", "within tolerance"};

std::string comparison_word(const Check& check) {
  if (!check.change) return check.measured ? (check.baseline ? "undecided" : "new") : "gone";
  const Estimate& difference = check.change->difference;
  if (check.outcome == Outcome::fail) return "worse";
  if (check.outcome != Outcome::pass) return "undecided";
  return difference.value < -check.change->tolerance && difference.interval->high < 0 ? "better"
                                                                                      : "within tolerance";
}

std::string comparison_tally(const Checks& checks) {
  if (checks.empty())
    return "Neither trace has such work to compare; check the names against `gpuwait summary`.";
  std::vector<std::string> parts;
  for (const std::string_view word : comparison_words) {
    const auto count =
        std::ranges::count(checks, word, [](const Check* check) { return comparison_word(*check); });
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(count), word));
  }
  return fmt::format("Of {}: {}.", counted(std::ssize(checks), "figure"), joined(parts, ", "));
}

TextTable cause_changes(const Judgement& judgement) {
  constexpr double least_shown = 500;  // nanoseconds
  std::multimap<double, std::vector<std::string>, std::greater<>> rows;
  for (const Check& check : judgement.checks) {
    for (const CausePart& part : check.causes) {
      if (std::max(part.before, part.after) < least_shown) continue;
      rows.insert({std::abs(part.growth()),
                   {metric_phrase(check.criterion), std::string(part.cause),
                    format_value(part.before, Unit::nanoseconds), format_value(part.after, Unit::nanoseconds),
                    signed_time(part.growth()), short_name(part.blocker, 40)}});
    }
  }
  TextTable table{.header = {"figure", "cause", "old", "new", "change", "behind"}};
  for (auto& [size, row] : rows) table.rows.push_back(std::move(row));
  return table;
}

}  // namespace

std::vector<Section> check_sections(const GateReport& report) {
  const Judgement& judgement = report.judgement;
  std::vector<Section> sections{
      {.heading = fmt::format("{}: {}", capitals(judgement.standing.outcome), tally(report)),
       .paragraphs = cautions(judgement)},
      explained(with_outcome(judgement, Outcome::fail))};
  if (judgement.doubts.empty()) sections.push_back(explained(with_outcome(judgement, Outcome::undecided)));

  TextTable budgets{.header = {"verdict", "figure", "measured", "budget", "samples"}};
  TextTable changes{.header = {"verdict", "figure", "baseline", "measured", "change", "samples"}};
  for (const Outcome outcome : {Outcome::fail, Outcome::undecided, Outcome::pass}) {
    for (const Check* check : with_outcome(judgement, outcome)) {
      const std::string figure = figure_phrase(check->criterion);
      const std::string samples = check->measured ? format_count(check->measured->samples) : "0";
      if (check->criterion.is_budget()) {
        budgets.rows.push_back(
            {capitals(outcome), figure, cell(check->measured), bound_phrase(check->criterion), samples});
        continue;
      }
      const auto value = [](const std::optional<Reading>& of) {
        return of ? format_measured(of->estimate.value, *of) : "";
      };
      changes.rows.push_back({capitals(outcome), figure, value(check->baseline), value(check->measured),
                              check->change ? change_cell(*check->change) : "", samples});
    }
  }
  add_table(sections.emplace_back(), std::move(budgets));
  add_table(sections.emplace_back(), std::move(changes));
  sections.push_back(skipped_section(judgement));
  if (!report.traces.empty() && (report.saved || judgement.standing.outcome != Outcome::pass)) {
    sections.push_back(
        {.paragraphs = {fmt::format("The trace {} {}; gpuwait explain tells more.",
                                    report.saved ? "was saved as" : "is", joined(report.traces, ", "))}});
  }
  return sections;
}

std::vector<Section> comparison_sections(const GateReport& report) {
  const Judgement& judgement = report.judgement;
  std::vector<Section> sections{{.heading = fmt::format("Old: {}. New: {}.", joined(report.baselines, ", "),
                                                        joined(report.traces, ", ")),
                                 .paragraphs = cautions(judgement)}};
  Checks checks;
  for (const Check& check : judgement.checks) {
    if (check.measured || check.baseline) checks.push_back(&check);
  }
  const auto rank_of = [](const Check* check) {
    return std::pair(check->outcome == Outcome::skipped,
                     std::ranges::find(comparison_words, comparison_word(*check)));
  };
  std::ranges::stable_sort(checks, {}, rank_of);
  std::vector<std::string>& lead = sections.front().paragraphs;
  lead.insert(lead.begin(), comparison_tally(checks));
  Section worse = explained(with_outcome(judgement, Outcome::fail));
  std::ranges::move(worse.paragraphs, std::back_inserter(lead));

  TextTable figures{.header = {"figure", "old", "new", "change", "verdict"}};
  for (const Check* check : checks) {
    figures.rows.push_back({figure_phrase(check->criterion), cell(check->baseline), cell(check->measured),
                            check->change ? change_cell(*check->change) : "", comparison_word(*check)});
  }
  add_table(sections.emplace_back(Section{.heading = "Figures, with 95% intervals"}), std::move(figures));
  add_table(sections.emplace_back(Section{.heading = "Mean time by cause"}), cause_changes(judgement));
  std::erase_if(sections,
                [&](const Section& each) { return &each != sections.data() && each.tables.empty(); });
  return sections;
}

}  // namespace gpuwait
