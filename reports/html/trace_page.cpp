#include "reports/html/trace_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/answer/answer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/explanation_text.hpp"
#include "reports/html/sections.hpp"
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

void append(std::vector<std::string>& paragraphs, const std::vector<std::string>& more) {
  paragraphs.insert(paragraphs.end(), more.begin(), more.end());
}

Section findings_section(const PageTrace& page) {
  const Diagnosis& diagnosis = page.explanation().diagnosis();
  Section section{.heading = "Why single ops waited", .statements = finding_lines(page.explanation())};
  // The findings' lines come first, in their order.
  for (std::size_t at = 0; at < diagnosis.findings.size(); ++at)
    section.statements.at(at).link = {"See the worst case", page.view_of(diagnosis.findings[at]).address};
  if (TextTable table = cause_table(diagnosis); !table.rows.empty()) {
    table.caption = "Waiting time by cause";
    table.terms = {
        {"at the head of a stream", "waited while no earlier op of its stream was left, summed over ops"},
        {"share", "its part of that column"},
        {"in all", "waited anywhere in a stream; the ops of a queue all wait at once"}};
    section.paragraphs = {unexplained_line(diagnosis)};
    section.tables = {std::move(table)};
  }
  return section;
}

Section figures_section(const Numbering& numbers) {
  const Report& report = *numbers.report;
  Section section{.heading = "Figures",
                  .paragraphs = report.summary().answers,
                  .tables = main_tables(numbers, Medium::web_page)};
  // With jobs, the headline is the answer that the page opens on.
  if (section.paragraphs.empty() && profiles_of(report).empty())
    section.paragraphs.push_back(headline_of(report));
  append(section.paragraphs, explain_time_slicing(report));
  append(section.paragraphs, verdict_lines(report));
  if (section.tables.empty()) return section;
  section.paragraphs.emplace_back("p50 is the median, and one sample in a hundred lies above p99.");
  append(section.paragraphs, table_key(report));
  return section;
}

std::vector<Section> sections_of(const PageTrace& page, std::size_t bytes) {
  std::vector<Section> sections = page_answer(page);
  Section recording{.heading = "Recording", .paragraphs = provenance_lines(page.report())};
  append(recording.paragraphs, warnings_of(page.report()));
  const Section tails = tails_section(page.report());
  const Section jobs = jobs_section(page, bytes / 3);
  bytes -= std::min(bytes, bytes_of(tails) + bytes_of(jobs));
  const Section findings = findings_section(page);
  const bool leads_with_findings = sections.empty();
  sections.insert(sections.end(), {leads_with_findings ? findings : jobs, timeline_section(page, bytes),
                                   leads_with_findings ? Section{} : findings, tails,
                                   figures_section(page.numbers()), recording});
  return sections;
}

}  // namespace

void write_trace_page(std::ostream& out, std::span<const Report> reports) {
  std::vector<Section> sections;
  for (std::size_t number = 0; const Numbering& numbers : number_reports(reports)) {
    std::vector<Section> own = sections_of(PageTrace(numbers, number++), bytes_for_pictures / reports.size());
    if (own.front().heading.empty() && reports.size() > 1) own.front().heading = "Answer";
    for (Section& section : own) {
      if (section.empty()) continue;
      if (reports.size() > 1 && !section.heading.empty()) section.heading += ": " + numbers.report->path;
      sections.push_back(std::move(section));
    }
  }
  const std::string subject =
      reports.size() == 1 ? reports.front().path : counted(std::ssize(reports), "trace");
  write_page(out, "Why GPU work waited in " + subject, sections);
}

}  // namespace gpuwait
