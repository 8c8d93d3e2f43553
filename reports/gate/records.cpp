#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/csv/csv_writer.hpp"
#include "reports/document/markup.hpp"
#include "reports/document/wording.hpp"
#include "reports/gate/gate_report.hpp"
#include "reports/gate/job_wording.hpp"
#include "reports/json/reading_json.hpp"

// The gate's results for programs to read.
namespace gpuwait {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json change_json(const JudgedChange& change) {
  const ConfidenceInterval interval = change.difference.interval.value_or(ConfidenceInterval{});
  return {{"value", std::llround(change.difference.value)},
          {"ci_low", quantity(interval.low, Unit::nanoseconds)},
          {"ci_high", quantity(interval.high, Unit::nanoseconds)},
          {"tolerance", std::llround(change.tolerance)}};
}

Json cause_json(const CausePart& part) {
  return {{"cause", part.cause},
          {"blocker", text_or_null(part.blocker)},
          {"baseline_ns", std::llround(part.before)},
          {"measured_ns", std::llround(part.after)},
          {"change_ns", std::llround(part.growth())}};
}

Json reason_json(const ReasonPart& part) {
  return {{"reason", name_of(part.reason)},
          {"where", text_or_null(where_of(part, true))},
          {"baseline_ns", std::llround(part.before)},
          {"measured_ns", std::llround(part.after)},
          {"change_ns", std::llround(part.growth())}};
}

Json stalls_json(const Stalls& stalls) {
  return {
      {"count", stalls.count}, {"in_baseline", stalls.in_baseline}, {"shortest_ns", stalls.shortest.count()}};
}

Json check_json(const Check& check) {
  const Criterion& criterion = check.criterion;
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  const bool of_task = measure != nullptr && measure->subject;
  const bool of_range = criterion.selector && criterion.selector->is_of_jobs();
  const Unit unit = unit_of(criterion.measure);
  Json point = Json::object();
  for (const Parameter& each : criterion.point) point[each.name] = each.value;
  Json causes = array_of(check.causes, cause_json);
  Json reasons = array_of(check.reasons, reason_json);
  for (Json* parts : {&causes, &reasons}) {
    for (Json& part : *parts) {
      if (criterion.is_budget()) part["baseline_ns"] = part["change_ns"] = nullptr;
    }
  }
  return {{"name", figure_phrase(criterion, Names::whole)},
          {"kind", criterion.is_budget() ? "budget" : "baseline"},
          {"outcome", name_of(check.outcome)},
          {"reason", text_or_null(check.reason)},
          {"task", of_task ? Json(measure->subject->task) : Json()},
          {"step", of_task ? or_null(measure->subject->step) : Json()},
          {"kernel", criterion.selector && !of_range ? Json(criterion.selector->text) : Json()},
          {"range", of_range ? Json(criterion.selector->text) : Json()},
          {"point", point},
          {"metric", measure != nullptr ? Json(info(measure->metric).name) : Json()},
          {"stat", measure != nullptr ? Json(name_of(measure->stat)) : Json()},
          {"min", quantity(criterion.min, unit)},
          {"max", quantity(criterion.max, unit)},
          {"measured", check.measured ? reading_json(*check.measured) : Json()},
          {"baseline", check.baseline ? reading_json(*check.baseline) : Json()},
          {"change", check.change ? change_json(*check.change) : Json()},
          {"samples_needed", or_null(check.samples_needed)},
          {"causes", causes},
          {"reasons", reasons},
          {"stalls", check.stalls && check.stalls->count > 0 ? stalls_json(*check.stalls) : Json()},
          {"baseline_kernel", text_or_null(criterion.old_name)}};
}

void write_case(std::ostream& out, const GateReport& report, const Check& check) {
  out << fmt::format(
      R"(    <testcase classname="gpuwait.{}" name="{}")",
      check.criterion.is_budget() ? "budget" : "baseline",
      xml_text(figure_phrase(check.criterion, Names::whole) + ' ' + bound_phrase(check.criterion)));
  if (check.outcome == Outcome::pass) {
    out << "/>\n";
    return;
  }
  const char* tag = check.outcome == Outcome::fail      ? "failure"
                    : check.outcome == Outcome::skipped ? "skipped"
                                                        : "error";
  out << fmt::format(">\n      <{} type=\"{}\" message=\"{}\">", tag, name_of(check.outcome),
                     xml_text(evidence_sentence(check)));
  out << xml_text(evidence_sentence(check)) << '\n';  // GitLab shows only the content
  if (check.outcome != Outcome::skipped) {
    const Judgement& judgement = report.judgement;
    for (const auto& lines :
         {blame_sentences(check), judgement.doubts, judgement.differences, {judgement.why_open}}) {
      for (const std::string& line : lines) out << (line.empty() ? "" : xml_text(line) + '\n');
    }
    out << xml_text("Trace: " + joined(report.traces, ", "));
  }
  out << "</" << tag << ">\n    </testcase>\n";
}

}  // namespace

void write_gate_json(std::ostream& out, const GateReport& report) {
  const Judgement& judgement = report.judgement;
  JsonStream document(out);
  document.open({{"outcome", name_of(judgement.standing.outcome)},
                 {"runs", report.runs},
                 {"traces", report.traces},
                 {"baselines", report.baselines},
                 {"doubts", judgement.doubts},
                 {"differences", judgement.differences},
                 {"skipped_unlisted", judgement.unlisted},
                 {"reason", text_or_null(judgement.why_open)}},
                "checks");
  for (const Check& check : judgement.checks) document.add(check_json(check));
  document.close();
}

void write_gate_csv(std::ostream& out, const GateReport& report) {
  const std::vector<std::pair<const char*, const char*>> columns{{"name", "/name"},
                                                                 {"kind", "/kind"},
                                                                 {"outcome", "/outcome"},
                                                                 {"task", "/task"},
                                                                 {"step", "/step"},
                                                                 {"kernel", "/kernel"},
                                                                 {"range", "/range"},
                                                                 {"metric", "/metric"},
                                                                 {"stat", "/stat"},
                                                                 {"value", "/measured/value"},
                                                                 {"unit", "/measured/unit"},
                                                                 {"ci_low", "/measured/ci_low"},
                                                                 {"ci_high", "/measured/ci_high"},
                                                                 {"samples", "/measured/samples"},
                                                                 {"min", "/min"},
                                                                 {"max", "/max"},
                                                                 {"baseline", "/baseline/value"},
                                                                 {"baseline_ci_low", "/baseline/ci_low"},
                                                                 {"baseline_ci_high", "/baseline/ci_high"},
                                                                 {"baseline_samples", "/baseline/samples"},
                                                                 {"change", "/change/value"},
                                                                 {"change_ci_low", "/change/ci_low"},
                                                                 {"change_ci_high", "/change/ci_high"},
                                                                 {"tolerance", "/change/tolerance"},
                                                                 {"cause", "/causes/0/cause"},
                                                                 {"blocker", "/causes/0/blocker"},
                                                                 {"reason", "/reason"},
                                                                 {"grown_reason", "/reasons/0/reason"},
                                                                 {"where", "/reasons/0/where"}};
  CsvWriter csv(out);
  for (const auto& [header, place] : columns) csv.text(header);
  csv.end_row();
  for (const Check& check : report.judgement.checks) {
    const Json flat = check_json(check).flatten();
    for (const auto& [header, place] : columns) {
      const Json value = flat.contains(place) ? flat.at(place) : Json();
      if (value.is_string()) {
        csv.text(value.get<std::string>());
      } else {
        csv.text_or_number(value.is_null() ? "" : value.dump());
      }
    }
    csv.end_row();
  }
}

void write_junit(std::ostream& out, const GateReport& report) {
  const Judgement& judgement = report.judgement;
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(judgement.checks, outcome, &Check::outcome);
  };
  // With only skipped checks the result is undecided, and something must show it.
  const int lone = judgement.standing.outcome == Outcome::undecided && count(Outcome::undecided) == 0 ? 1 : 0;
  const std::string counts =
      fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", std::ssize(judgement.checks) + lone,
                  count(Outcome::fail), count(Outcome::undecided) + lone, count(Outcome::skipped));
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << counts << ">\n"
      << "  <testsuite name=\"gpuwait check " << xml_text(report.subject) << "\" " << counts << ">\n";
  for (const Check& check : judgement.checks) write_case(out, report, check);
  if (lone > 0) {
    out << fmt::format(R"(    <testcase classname="gpuwait.baseline" name="something to compare">)"
                       R"(<error type="undecided" message="{0}">{0}</error></testcase>)",
                       xml_text(judgement.why_open))
        << '\n';
  }
  out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace gpuwait
