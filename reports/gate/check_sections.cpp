#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "analysis/gate/job_samples.hpp"
#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"
#include "reports/gate/job_wording.hpp"
#include "reports/gate/listing.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string capitals(Outcome outcome) {
  return std::to_array<const char*>({"PASS", "FAIL", "UNDECIDED", "SKIPPED"}).at(index_of(outcome));
}

std::string tally(const Judgement& judgement, const std::function<bool(const Check*)>& counts) {
  std::vector<std::string> parts;
  for (const auto& [outcome, word] : {std::pair{Outcome::fail, "failed"},
                                      {Outcome::undecided, "undecided"},
                                      {Outcome::pass, "passed"},
                                      {Outcome::skipped, "skipped"}}) {
    const auto count = std::ranges::count_if(with_outcome(judgement, outcome), counts) +
                       (outcome == Outcome::skipped ? judgement.unlisted : 0);
    if (count > 0) parts.push_back(format_count(count) + ' ' + word);
  }
  return parts.empty() ? "nothing to compare" : joined(parts, ", ");
}

// The check that a program's verdict is best told by: that of its mean, else of its stalls, else of its
// median or its period. Null if none has the verdict.
const Check* telling_check(const Judgement& judgement) {
  const Outcome verdict = judgement.standing.outcome;
  Checks alike = with_outcome(judgement, verdict);
  const auto order = [](const Check* check) {
    if (check->criterion.is_budget() || !is_of_jobs(check->criterion.measure)) return INT_MAX;
    const Stat stat = stat_of(check->criterion);
    const int of_period = check->criterion.is_detail ? 3 : 0;
    if (check->stalls) return check->stalls->count > 0 ? of_period + 1 : INT_MAX;
    if (!check->change || !vouches_for_jobs(stat)) return INT_MAX;
    return of_period + (stat == Stat::mean ? 0 : 2);
  };
  const auto first = std::ranges::min_element(alike, {}, order);
  return first == alike.end() || order(*first) == INT_MAX ? nullptr : *first;
}

Section verdict_section(const GateReport& report, const Check* telling) {
  const Judgement& judgement = report.judgement;
  std::string verdict = tally(judgement, [](const Check*) { return true; });
  const Checks failed = with_outcome(judgement, Outcome::fail);
  if (telling != nullptr) {
    verdict = telling->stalls ? stalls_phrase(*telling) : job_change_phrase(*telling);
  } else if (!job_leads(judgement).empty() && !failed.empty() && !failed[0]->criterion.is_budget()) {
    verdict = figure_phrase(failed[0]->criterion) + " got worse";
  }
  Section section{.heading = fmt::format("{}: {}{}", capitals(judgement.standing.outcome), verdict,
                                         report.runs > 1 ? ", over " + counted(report.runs, "run") : ""),
                  .paragraphs = cautions(judgement)};
  if (!judgement.why_open.empty()) section.paragraphs.push_back(judgement.why_open);
  return section;
}

Section jobs_section(const Judgement& judgement, const Check* telling) {
  Section section;
  const auto add = [&](const std::vector<std::string>& more) {
    std::ranges::copy(more, std::back_inserter(section.paragraphs));
  };
  if (telling != nullptr && judgement.doubts.empty() && judgement.standing.outcome != Outcome::pass) {
    if (telling->outcome == Outcome::undecided) add({fmt::format("Undecided because {}.", telling->reason)});
    add(reason_sentences(*telling));
  }
  for (const Check* lead : job_leads(judgement)) {
    if (lead != telling &&
        (telling == nullptr || lead->outcome != Outcome::skipped || telling->outcome != Outcome::pass))
      add({"On average, " + job_change_phrase(*lead) + '.'});
    const bool is_told = lead == telling && judgement.standing.outcome != Outcome::pass;
    if (!is_told && lead->outcome != Outcome::skipped &&
        std::abs(lead->change->difference.value) > lead->change->tolerance)
      add({reasons_sentence(*lead)});
    if (judgement.doubts.empty() &&
        (judgement.standing.outcome != Outcome::fail || !lead->change->difference.interval))
      add(coverage_sentences(judgement, *lead));
  }
  return section;
}

Section checks_section(const Judgement& judgement, Outcome outcome, const Check* telling) {
  Checks checks = with_outcome(judgement, outcome);
  // Where the jobs tell the verdict, their other figures and their details only repeat it.
  if (telling != nullptr && telling->outcome == outcome) {
    std::erase_if(checks, [&](const Check* check) {
      return check->criterion.is_detail ||
             (check->criterion.compares_jobs() &&
              check->criterion.selector.value().text == telling->criterion.selector.value().text);
    });
  }
  return {.paragraphs = explained(std::move(checks), job_leads(judgement).empty() ? 6 : 3)};
}

void add_tables(std::vector<Section>& sections, const Judgement& judgement, Details details) {
  constexpr std::size_t most_details = 4;
  TextTable budgets{.header = {"verdict", "figure", "measured", "budget", "samples"}};
  TextTable changes{.header = {"verdict", "figure", "baseline", "measured", "change", "samples"}};
  Checks checks;
  for (const Outcome outcome : {Outcome::fail, Outcome::undecided, Outcome::pass})
    std::ranges::copy(with_outcome(judgement, outcome), std::back_inserter(checks));
  std::ranges::stable_partition(checks, [](const Check* check) { return !check->criterion.is_detail; });
  std::size_t shown = 0;
  for (const Check* check : checks) {
    if (check->criterion.is_detail && details == Details::changed &&
        (check->outcome != Outcome::fail || ++shown > most_details))
      continue;
    // Beside a failure of the jobs, their open figures would only puzzle.
    if (check->outcome == Outcome::undecided && check->criterion.compares_jobs() &&
        judgement.standing.outcome == Outcome::fail && details == Details::changed)
      continue;
    const std::string figure =
        check->stalls ? metric_phrase(check->criterion) + " stalls" : figure_phrase(check->criterion);
    const std::string samples = check->measured ? format_count(check->measured->samples) : "0";
    if (check->criterion.is_budget()) {
      budgets.rows.push_back(
          {capitals(check->outcome), figure, cell(check->measured), bound_phrase(check->criterion), samples});
      continue;
    }
    const auto value = [&](const std::optional<Reading>& of) {
      return of && !check->stalls ? format_measured(of->estimate.value, *of) : "";
    };
    changes.rows.push_back({capitals(check->outcome), figure, value(check->baseline), value(check->measured),
                            check->stalls   ? counted(check->stalls->count, "new stall")
                            : check->change ? change_cell(*check->change)
                                            : "",
                            samples});
  }
  add_table(sections.emplace_back(), std::move(budgets));
  add_table(sections.emplace_back(), std::move(changes));
}

Section rest_section(const Judgement& judgement) {
  if (std::ranges::any_of(judgement.checks, [](const Check& check) { return check.criterion.is_detail; })) {
    return {.paragraphs = {fmt::format(
                "Details, such as each kernel's figures: {}. --all lists them.",
                tally(judgement, [](const Check* check) { return check->criterion.is_detail; }))}};
  }
  const Checks skipped = with_outcome(judgement, Outcome::skipped);
  if (skipped.empty()) return {};
  return {.paragraphs = {fmt::format("Skipped {} that the baseline lacks, such as {} ({}).",
                                     counted(std::ssize(skipped) + judgement.unlisted, "figure"),
                                     figure_phrase(skipped.front()->criterion), skipped.front()->reason)}};
}

}  // namespace

std::vector<Section> check_sections(const GateReport& report, Details details) {
  const Judgement& judgement = report.judgement;
  const Check* telling = telling_check(judgement);
  std::vector<Section> sections{verdict_section(report, telling), jobs_section(judgement, telling),
                                checks_section(judgement, Outcome::fail, telling)};
  if (judgement.doubts.empty() && (judgement.standing.outcome != Outcome::fail || telling == nullptr))
    sections.push_back(checks_section(judgement, Outcome::undecided, telling));
  add_tables(sections, judgement, details);
  sections.push_back(rest_section(judgement));
  if (!report.traces.empty() && (report.saved || judgement.standing.outcome != Outcome::pass)) {
    sections.back().paragraphs.push_back(fmt::format("The trace {} {}; gpuwait explain tells more.",
                                                     report.saved ? "was saved as" : "is",
                                                     paths_phrase(report.traces)));
  }
  return sections;
}

}  // namespace gpuwait
