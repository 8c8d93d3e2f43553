#include "reports/html/trace_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/answer/answer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation_text.hpp"
#include "reports/json/json_output.hpp"
#include "reports/summary/headline.hpp"
#include "reports/summary/metric_tables.hpp"
#include "reports/summary/summary_text.hpp"
#include "reports/summary/time_slicing.hpp"
#include "reports/tails.hpp"
#include "reports/warnings.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

// tails.js reads its widget. It has none if the trace holds no latency.
Section tails_section(const Report& report) {
  constexpr std::size_t most_charts = 6;
  constexpr std::size_t most_curves = 18;
  constexpr std::int64_t steps = 60;
  std::vector<TailChart> charts = tail_charts(report);
  Section section{.heading = "Latency tails"};
  if (charts.empty()) return section;

  std::int64_t left_out = 0;
  for (const TailChart& chart : charts) left_out += std::ssize(chart.curves);
  charts.resize(std::min(charts.size(), most_charts));
  Json json = Json::array();
  for (TailChart& chart : charts) {
    chart.curves.resize(std::min(chart.curves.size(), most_curves));
    left_out -= std::ssize(chart.curves);
    const Json curves = array_of(chart.curves, [](const TailCurve& curve) {
      return Json{{"label", printable(curve.label)},
                  {"start_latency", tail_points(curve.start_latency, steps)},
                  {"response", tail_points(curve.response, steps)}};
    });
    json.push_back(
        {{"title", printable(short_name(chart.title))}, {"sample", chart.sample}, {"curves", curves}});
  }
  section.widget = {"tails", json.dump()};
  if (left_out > 0) {
    section.paragraphs.push_back(
        fmt::format("Left out: {}. The CSV files hold every sample.", counted(left_out, "more curve")));
  }
  return section;
}

// The rest of 10 MB is for the words, the tables and the script.
constexpr std::size_t bytes_for_pictures = 8'000'000;

void append(std::vector<std::string>& paragraphs, const std::vector<std::string>& more) {
  paragraphs.insert(paragraphs.end(), more.begin(), more.end());
}

Section causes_section(const Diagnosis& diagnosis) {
  Section section{.heading = "Waiting time by cause"};
  if (TextTable table = cause_table(diagnosis); !table.rows.empty()) {
    section.paragraphs = {unexplained_line(diagnosis)};
    section.tables = {std::move(table)};
  }
  return section;
}

Section figures_section(const Numbering& numbers) {
  const Report& report = *numbers.report;
  Section section{
      .heading = "Figures", .paragraphs = report.summary().answers, .tables = main_tables(numbers)};
  if (section.paragraphs.empty()) section.paragraphs.push_back(headline_of(report));
  append(section.paragraphs, explain_time_slicing(report));
  append(section.paragraphs, verdict_lines(report));
  if (!section.tables.empty()) append(section.paragraphs, table_key(report));
  return section;
}

std::vector<Section> sections_of(const Numbering& numbers, std::size_t bytes) {
  const Explanation explanation(numbers, {});
  const Section tails = tails_section(*numbers.report);
  bytes -= std::min(bytes, tails.widget ? tails.widget->json.size() : 0);
  Section answer{.heading = "Answer"};
  if (const std::vector<const PathProfile*> profiles = explanation.profiles(); !profiles.empty()) {
    std::vector<Section> parts = answer_sections(*numbers.report, profiles, default_top, screen_lines);
    parts.pop_back();  // the warnings stand with the findings
    for (const Section& part : parts) {
      answer.statements.insert(answer.statements.end(), part.statements.begin(), part.statements.end());
      for (const std::string& text : part.paragraphs) answer.statements.push_back({text});
    }
  }
  return {answer,
          {.heading = "Findings",
           .statements = finding_lines(explanation),
           .paragraphs = warnings_of(*numbers.report)},
          timeline_section(explanation, bytes),
          causes_section(explanation.diagnosis()),
          tails,
          figures_section(numbers),
          {.heading = "Recording", .paragraphs = provenance_lines(*numbers.report)}};
}

}  // namespace

// tails.js reads its widget.

void write_trace_page(std::ostream& out, std::span<const Report> reports) {
  std::vector<Section> sections;
  for (const Numbering& numbers : number_reports(reports)) {
    for (Section& section : sections_of(numbers, bytes_for_pictures / reports.size())) {
      if (section.empty()) continue;
      if (reports.size() > 1) section.heading += ": " + numbers.report->path;
      sections.push_back(std::move(section));
    }
  }
  const std::string subject =
      reports.size() == 1 ? reports.front().path : counted(std::ssize(reports), "trace");
  write_page(out, "Why GPU work waited in " + subject, sections);
}

}  // namespace gpuwait
