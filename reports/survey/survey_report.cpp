#include "reports/survey/survey_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/survey/survey.hpp"
#include "os/output_files.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/document/document.hpp"
#include "reports/document/wording.hpp"
#include "reports/json/json_output.hpp"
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

std::string headline_of(const DataSheet& sheet) {
  const auto count = [&](RuleVerdict verdict) {
    return std::ranges::count(sheet.rules, verdict, &RuleFinding::verdict);
  };
  return fmt::format("{}{}, {}: {} confirmed, {} refuted, {} undecided.", sheet.gpu,
                     sheet.driver.empty() ? "" : ", driver " + sheet.driver, sheet.recorded_at,
                     counted(count(RuleVerdict::confirmed), "rule"), count(RuleVerdict::refuted),
                     count(RuleVerdict::undecided));
}

// The headline, the facts and the rules. A terminal needs no headings over its two tables.
std::vector<Section> sections_of(const DataSheet& sheet, bool with_headings) {
  const std::vector<std::size_t> widths{20, 14};
  TextTable facts{.header = {"fact", "value", "evidence"}, .fixed_widths = widths};
  for (const Fact& fact : sheet.facts) facts.rows.push_back({fact.name, value_cell(fact), fact.evidence});
  TextTable rules{.header = {"rule", "verdict", "claim", "evidence"}, .fixed_widths = widths};
  for (const RuleFinding& rule : sheet.rules)
    rules.rows.push_back({rule.rule, std::string(name_of(rule.verdict)), rule.claim, rule.evidence});
  return {{.paragraphs = {headline_of(sheet)}, .indent = {0, 0}},
          {.heading = with_headings ? "Facts" : "", .tables = {facts}},
          {.heading = with_headings ? "Rules" : "", .tables = {rules}}};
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
  Json facts = Json::array();
  for (const Fact& fact : sheet.facts) {
    facts.push_back({{"name", fact.name},
                     {"value", or_null(fact.value)},
                     {"unit", name_of(fact.unit)},
                     {"evidence", fact.evidence}});
  }
  Json rules = Json::array();
  for (const RuleFinding& rule : sheet.rules) {
    rules.push_back({{"name", rule.rule},
                     {"verdict", name_of(rule.verdict)},
                     {"value", or_null(rule.test)},
                     {"control", or_null(rule.control)},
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
  if (format == Format::table) print_sections(out, sections_of(sheet, false));
  if (format == Format::csv) print_csv(out, sheet);
  if (format == Format::json) print_json(out, json_of(sheet));
}

void write_survey_files(std::span<const Report> experiments, const std::filesystem::path& folder) {
  const DataSheet sheet = sheet_of(experiments);
  const DraftFile csv(folder / "survey.csv");
  const DraftFile html(folder / "survey.html");
  csv.write([&](std::ostream& out) { print_csv(out, sheet); });
  html.write([&](std::ostream& out) {
    write_page(out, "How the " + sheet.gpu + " schedules work", sections_of(sheet, true));
  });
  csv.put_in_place();
  html.put_in_place();
}

}  // namespace gpuwait
