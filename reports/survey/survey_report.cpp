#include "reports/survey/survey_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/survey/survey.hpp"
#include "os/draft_file.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/document/wording.hpp"
#include "reports/html/page.hpp"
#include "reports/json/json_output.hpp"
#include "text/printable.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

struct DataSheet {
  std::string gpu;
  std::string driver;
  std::string recorded_at;
  std::vector<Fact> facts;
  std::vector<RuleFinding> rules;
};

DataSheet sheet_of(std::span<const Report> experiments) {
  const Trace& first = experiments.front().trace();
  const auto driver = first.provenance.versions.find("driver");
  DataSheet sheet{.gpu = first.devices[{}].name,
                  .driver = driver == first.provenance.versions.end() ? "" : driver->second,
                  .recorded_at = first.provenance.recorded_at};
  for (const Report& report : experiments) {
    std::ranges::move(facts_of(*report.analysis), std::back_inserter(sheet.facts));
    if (auto rule = rule_of(report.trace(), report.summary())) sheet.rules.push_back(std::move(*rule));
  }
  return sheet;
}

std::string value_cell(const Fact& fact) {
  if (!fact.value) return "-";
  if (fact.unit == FactUnit::nanoseconds) return format_time(Nanos(std::llround(*fact.value)));
  return fmt::format("{} {}", *fact.value, name_of(fact.unit));
}

// Two short columns, and a long one that wraps.
void print_row(std::ostream& out, const std::string& name, const std::string& value,
               const std::string& text) {
  constexpr std::size_t name_width = 20;
  constexpr std::size_t indent = name_width + 14;
  const std::string cells = fmt::format("{:{}}{:{}}", name, name_width, value, indent - name_width);
  // A word as wide as the cells stands in for them, since a paragraph does not keep runs of spaces.
  out << cells << paragraph(std::string(indent - 1, '.') + ' ' + text, indent).substr(indent);
}

std::string headline_of(const DataSheet& sheet) {
  const auto count = [&](RuleVerdict verdict) {
    return std::ranges::count(sheet.rules, verdict, &RuleFinding::verdict);
  };
  return fmt::format("{}{}, {}: {} confirmed, {} refuted, {} undecided.", sheet.gpu,
                     sheet.driver.empty() ? "" : ", driver " + sheet.driver, sheet.recorded_at,
                     counted(count(RuleVerdict::confirmed), "rule"), count(RuleVerdict::refuted),
                     count(RuleVerdict::undecided));
}

void print_text(std::ostream& out, const DataSheet& sheet) {
  out << paragraph(headline_of(sheet)) << '\n';
  print_row(out, "fact", "value", "evidence");
  for (const Fact& fact : sheet.facts) print_row(out, fact.name, value_cell(fact), fact.evidence);
  out << '\n';
  print_row(out, "rule", "verdict", "claim, and evidence");
  for (const RuleFinding& rule : sheet.rules) {
    print_row(out, rule.rule, std::string(name_of(rule.verdict)), rule.claim);
    print_row(out, "", "", rule.evidence);
  }
}

void print_html(std::ostream& out, const DataSheet& sheet) {
  TextTable facts{.header = {"fact", "value", "evidence"}};
  for (const Fact& fact : sheet.facts) facts.rows.push_back({fact.name, value_cell(fact), fact.evidence});
  TextTable rules{.header = {"rule", "verdict", "claim", "evidence"}};
  for (const RuleFinding& rule : sheet.rules)
    rules.rows.push_back({rule.rule, std::string(name_of(rule.verdict)), rule.claim, rule.evidence});
  write_page(out, "How the " + sheet.gpu + " schedules work",
             {{.paragraphs = {headline_of(sheet)}},
              {.heading = "Facts", .tables = {facts}},
              {.heading = "Rules", .tables = {rules}}});
}

void print_csv(std::ostream& out, const DataSheet& sheet) {
  CsvWriter csv(out);
  for (const char* column : {"kind", "name", "value", "unit", "verdict", "control", "claim", "evidence",
                             "gpu", "driver", "recorded_at"}) {
    csv.text(column);
  }
  csv.end_row();
  const auto end_row = [&] { csv.text(sheet.gpu).text(sheet.driver).text(sheet.recorded_at).end_row(); };
  for (const Fact& fact : sheet.facts) {
    csv.text("fact")
        .text(fact.name)
        .real(fact.value)
        .text(name_of(fact.unit))
        .text({})
        .real({})
        .text({})
        .text(fact.evidence);
    end_row();
  }
  for (const RuleFinding& rule : sheet.rules) {
    csv.text("rule")
        .text(rule.rule)
        .real(rule.test)
        .text("ratio")
        .text(name_of(rule.verdict))
        .real(rule.control);
    csv.text(rule.claim).text(rule.evidence);
    end_row();
  }
}

Json json_of(const DataSheet& sheet) {
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json facts = Json::array();
  for (const Fact& fact : sheet.facts) {
    facts.push_back({{"name", fact.name},
                     {"value", number(fact.value)},
                     {"unit", name_of(fact.unit)},
                     {"evidence", fact.evidence}});
  }
  Json rules = Json::array();
  for (const RuleFinding& rule : sheet.rules) {
    rules.push_back({{"name", rule.rule},
                     {"verdict", name_of(rule.verdict)},
                     {"value", number(rule.test)},
                     {"control", number(rule.control)},
                     {"claim", rule.claim},
                     {"evidence", rule.evidence}});
  }
  return {{"gpu", sheet.gpu},
          {"driver", sheet.driver.empty() ? Json() : Json(sheet.driver)},
          {"recorded_at", sheet.recorded_at},
          {"facts", facts},
          {"rules", rules}};
}

}  // namespace

void print_survey(std::ostream& out, std::span<const Report> experiments, Format format) {
  const DataSheet sheet = sheet_of(experiments);
  if (format == Format::table) print_text(out, sheet);
  if (format == Format::csv) print_csv(out, sheet);
  if (format == Format::json) print_json(out, json_of(sheet));
}

void write_survey_files(std::span<const Report> experiments, const std::filesystem::path& folder) {
  const DataSheet sheet = sheet_of(experiments);
  const DraftFile csv(folder / "survey.csv");
  const DraftFile html(folder / "survey.html");
  csv.write([&](std::ostream& out) { print_csv(out, sheet); });
  html.write([&](std::ostream& out) { print_html(out, sheet); });
  csv.put_in_place();
  html.put_in_place();
}

}  // namespace gpuwait
