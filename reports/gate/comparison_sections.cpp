#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "reports/document/glossary.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"
#include "reports/gate/job_wording.hpp"
#include "reports/gate/listing.hpp"
#include "reports/html/sections.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// What matters most comes first.
constexpr auto comparison_words = std::to_array<std::string_view>(
    {"worse", "better", "gone", "new", "undecided", "no worse", "within tolerance"});

std::string comparison_word(const Check& check) {
  if (check.stalls && check.outcome != Outcome::undecided)
    return check.outcome == Outcome::fail ? "worse" : "within tolerance";
  if (!check.change) return check.measured ? (check.baseline ? "undecided" : "new") : "gone";
  const Estimate& difference = check.change->difference;
  if (check.outcome == Outcome::fail) return "worse";
  if (check.outcome != Outcome::pass) return "undecided";
  if (difference.value >= -check.change->tolerance) return "within tolerance";
  return !difference.interval || difference.interval->high < 0 ? "better" : "no worse";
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
                   {metric_phrase(check.criterion), std::string(part.cause), time_text(part.before),
                    time_text(part.after), signed_time(part.growth()), short_name(part.blocker, 40)}});
    }
  }
  TextTable table{.header = {"figure", "cause", "old", "new", "change", "behind"},
                  .caption = "What the samples around each median waited for"};
  for (auto& [size, row] : rows) table.rows.push_back(std::move(row));
  return table;
}

TextTable figure_table(const Checks& checks) {
  TextTable figures{.header = {"figure", "old", "new", "change", "verdict"},
                    .caption = "Each figure in the two traces"};
  for (const Check* check : checks) {
    figures.rows.push_back({figure_phrase(check->criterion), cell(check->baseline), cell(check->measured),
                            check->change ? change_cell(*check->change) : "", comparison_word(*check)});
    const auto* measure = std::get_if<MetricMeasure>(&check->criterion.measure);
    if (measure == nullptr) continue;
    std::pair<std::string, std::string> term(info(measure->metric).name, meaning_of(measure->metric));
    if (std::ranges::count(figures.terms, term) == 0) figures.terms.push_back(std::move(term));
  }
  return figures;
}

// The figures of its jobs that the samples reach, and the few details that have changed most in all.
Checks changed_figures(const Checks& checks) {
  constexpr std::size_t most_details = 3;
  Checks figures;
  Checks details;
  for (const Check* check : checks) {
    const bool has_changed = check->outcome == Outcome::fail || comparison_word(*check) == "better";
    if (check->criterion.is_detail && has_changed && stat_of(check->criterion) == Stat::p50)
      details.push_back(check);
    const bool says_nothing =
        check->outcome == Outcome::skipped && !vouches_for_jobs(stat_of(check->criterion));
    if ((!check->criterion.is_detail || (check->criterion.compares_periods() && check->change)) &&
        !says_nothing && !check->stalls)
      figures.push_back(check);
  }
  std::ranges::stable_sort(details, std::greater{}, [](const Check* check) {
    return std::abs(check->change->difference.value) * static_cast<double>(check->measured->samples);
  });
  std::copy_n(details.begin(), std::min(details.size(), most_details), std::back_inserter(figures));
  return figures;
}

// The rows of reason_table(), as two bars.
Widget reasons_widget(const Check& lead) {
  std::array<ShareBar, 2> bars{{{"Old: " + time_text(lead.baseline.value().estimate.value)},
                                {"New: " + time_text(lead.measured.value().estimate.value)}}};
  std::vector<ReasonPart> parts = lead.reasons;
  std::ranges::sort(parts, {}, &ReasonPart::reason);
  for (const ReasonPart& part : parts) {
    if (part.before > 0)
      bars[0].parts.push_back({name_of(part.reason), meaning_of(part.reason), part.before});
    if (part.after > 0) bars[1].parts.push_back({name_of(part.reason), meaning_of(part.reason), part.after});
  }
  return shares_widget(bars);
}

void add_jobs(std::vector<Section>& sections, const Judgement& judgement, Details details) {
  for (const Check* lead : job_leads(judgement)) {
    Section& section = sections.emplace_back(Section{.paragraphs = {job_change_phrase(*lead) + '.'}});
    if (!lead->change->difference.interval)
      section.paragraphs.push_back(coverage_sentences(judgement, *lead).front());
    TextTable reasons = reason_table(*lead, details == Details::all ? reason_names.size() : 6);
    reasons.caption = "The mean job's time, by reason";
    add_table(section, std::move(reasons));
    if (!lead->reasons.empty()) section.widget = reasons_widget(*lead);
    for (const ReasonPart& part : lead->reasons) {
      if (const std::string ranks = straggler_sentence(part);
          !ranks.empty() && std::abs(part.growth()) > lead->change->tolerance)
        sections.push_back({.paragraphs = {ranks}});
    }
  }
  for (const Check& check : judgement.checks) {
    if (check.stalls && check.stalls->count > 0)
      sections.push_back({.paragraphs = {evidence_sentence(check) +
                                         (check.reasons.empty() ? "" : ' ' + reasons_sentence(check))}});
  }
}

}  // namespace

std::vector<Section> comparison_sections(const GateReport& report, Details details) {
  const Judgement& judgement = report.judgement;
  std::vector<Section> sections{{.heading = fmt::format("Old: {}. New: {}.", joined(report.baselines, ", "),
                                                        joined(report.traces, ", ")),
                                 .paragraphs = cautions(judgement)}};
  Checks checks;
  std::vector<std::string> lead;
  for (const Check& check : judgement.checks) {
    if (check.measured || check.baseline) {
      checks.push_back(&check);
    } else if (!check.criterion.is_detail && (lead.empty() || !lead.back().ends_with(check.reason))) {
      lead.push_back(metric_phrase(check.criterion) + " is not compared: " + check.reason);
    }
  }
  std::ranges::copy(lead, std::back_inserter(sections.front().paragraphs));
  add_jobs(sections, judgement, details);
  if (!job_leads(judgement).empty() && details == Details::changed) {
    add_table(sections.emplace_back(), figure_table(changed_figures(checks)));
    sections.push_back({.paragraphs = {comparison_tally(checks) + " --all lists them."}});
    return sections;
  }

  std::ranges::stable_sort(checks, {}, [](const Check* check) {
    return std::tuple(check->criterion.is_detail, check->outcome == Outcome::skipped,
                      std::ranges::find(comparison_words, comparison_word(*check)));
  });
  Section& summary = job_leads(judgement).empty() ? sections.front() : sections.emplace_back();
  summary.paragraphs.insert(summary.paragraphs.begin(), comparison_tally(checks));
  std::ranges::copy(explained(with_outcome(judgement, Outcome::fail), 6),
                    std::back_inserter(summary.paragraphs));
  for (auto& [heading, table] : {std::pair{"Figures, with 95% intervals", figure_table(checks)},
                                 {"Mean time by cause", cause_changes(judgement)}}) {
    if (!table.rows.empty()) add_table(sections.emplace_back(Section{.heading = heading}), table);
  }
  return sections;
}

}  // namespace gpuwait
