#include "reports/summary/summary_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/document/wording.hpp"
#include "reports/summary/headline.hpp"
#include "reports/summary/metric_tables.hpp"
#include "reports/summary/time_slicing.hpp"
#include "reports/warnings.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string device_phrase(const Device& device) {
  if (!device.clock) return device.name;
  const std::optional<double> drift = device.clock->drift_ppm;
  return fmt::format("{} (clock error ±{}, drift {})", device.name, format_time(device.clock->error),
                     drift ? fmt::format("{:.2f} ppm", *drift) : "too small to tell");
}

std::string verdict_line(const Trace& trace, const PointLabels& labels, const Verdict& verdict) {
  const Expectation& expectation = trace.question.expectations[verdict.expectation];
  const std::string point = verdict.point ? labels.label(*verdict.point) : "";
  std::string outcome(name_of(verdict.outcome));
  std::ranges::transform(outcome, outcome.begin(),
                         [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });

  std::vector<std::string> evidence;
  if (verdict.reading) {
    const bool of_rounds = std::holds_alternative<RelationMeasure>(expectation.measure);
    evidence.push_back(fmt::format("measured {} in {}", reading_cell(*verdict.reading),
                                   counted(verdict.reading->samples, of_rounds ? "round" : "sample")));
  }
  evidence.push_back(verdict.reason);
  return fmt::format("{}: {} {}{}: {}", outcome, measure_phrase(expectation.measure),
                     limits_phrase(expectation), point.empty() ? "" : " at " + point, joined(evidence, "; "));
}

}  // namespace

std::vector<std::string> provenance_lines(const Report& report) {
  std::vector<std::string> lines;
  const Trace& trace = report.trace();
  const Provenance& provenance = trace.provenance;
  const std::vector<std::string> title{provenance.scenario ? provenance.scenario->name : "",
                                       trace.question.text};
  if (const std::string text = joined(title, ": "); !text.empty()) lines.push_back(text);

  if (provenance.scenario && !provenance.scenario->overrides.empty()) {
    lines.push_back("With --set " + joined(provenance.scenario->overrides, " --set "));
  }

  std::vector<std::string> facts;
  std::map<std::string, int> gpus;
  for (const Device& device : trace.devices) ++gpus[device_phrase(device)];
  facts.reserve(gpus.size());
  for (const auto& [phrase, count] : gpus)
    facts.push_back(count == 1 || phrase.empty() ? phrase : fmt::format("{} × {}", count, phrase));
  if (provenance.host) facts.push_back("host " + *provenance.host);
  facts.push_back(provenance.recorded_at);
  if (!provenance.collector.empty()) facts.push_back("collector " + provenance.collector);
  facts.push_back(report.path);
  lines.push_back(joined(facts, ", "));

  const SummaryRow* worst = nullptr;
  for (const SummaryRow& row : report.summary().rows) {
    if (row.metric != Metric::clock_disagreement || row.stat != Stat::p99) continue;
    if (worst == nullptr || row.estimate.value > worst->estimate.value) worst = &row;
  }
  if (worst == nullptr) return lines;
  lines.push_back(
      fmt::format("CUPTI and the probes differ on a kernel's start by {} at p99, in the worst trial ({}).",
                  reading_cell(reading_of(*worst)), counted(worst->samples, "op")));
  return lines;
}

std::vector<std::string> table_key(const Report& report) {
  std::vector<std::string> lines{
      "[a, b] is the 95% interval, with ? for a bound that needs more samples. A dash is not measured."};
  if (!report.summary().overloads.empty())
    lines.emplace_back("≥ marks a lower bound: the task was overloaded.");
  return lines;
}

std::vector<std::string> verdict_lines(const Report& report) {
  const PointLabels labels(report.trace());
  std::vector<std::string> verdicts;
  verdicts.reserve(report.summary().verdicts.size());
  for (const Verdict& verdict : report.summary().verdicts)
    verdicts.push_back(verdict_line(report.trace(), labels, verdict));
  return verdicts;
}

std::vector<Section> summary_sections(const Numbering& numbers, bool every_row) {
  const Report& report = *numbers.report;
  const std::vector<std::string>& answers = report.summary().answers;
  std::vector<Section> sections{
      {.paragraphs = {answers.empty() ? headline_of(report) : joined(answers, " ")}, .indent = {0, 0}},
      {.paragraphs = provenance_lines(report)},
      {.paragraphs = warnings_of(report, every_row ? Notes::included : Notes::left_out)}};
  std::vector<TextTable> tables = every_row ? main_tables(numbers) : lead_table(numbers);
  if (every_row) std::ranges::move(full_tables(numbers), std::back_inserter(tables));
  for (const TextTable& table : tables) sections.push_back({.tables = {table}});
  if (every_row) {
    if (!tables.empty()) sections.push_back({.paragraphs = table_key(report)});
    sections.push_back({.paragraphs = explain_time_slicing(report)});
    sections.push_back({.paragraphs = verdict_lines(report)});
    return sections;
  }
  std::vector<std::string> closing =
      tables.empty() || report.trace().trials.empty() ? std::vector<std::string>() : table_key(report);
  std::int64_t passed = 0;
  for (const Verdict& verdict : report.summary().verdicts) {
    if (verdict.outcome == Outcome::pass && report.summary().verdicts.size() > 2) {
      ++passed;
    } else {
      closing.push_back(verdict_line(report.trace(), PointLabels(report.trace()), verdict));
    }
  }
  if (passed > 0)
    closing.push_back(fmt::format("PASS: {} of {}.", format_count(passed),
                                  counted(std::ssize(report.summary().verdicts), "expectation")));
  closing.emplace_back("More: --all for every figure, and gpuwait explain for what is worth fixing.");
  sections.push_back({.paragraphs = closing});
  return sections;
}

}  // namespace gpuwait
