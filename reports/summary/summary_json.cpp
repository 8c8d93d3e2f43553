#include "reports/summary/summary_json.hpp"

#include <utility>

#include "reports/document/wording.hpp"
#include "reports/json/reading_json.hpp"
#include "reports/summary/headline.hpp"
#include "reports/summary/time_slicing.hpp"
#include "reports/warnings.hpp"

namespace gpuwait {
namespace {

Json place_json(const Numbering& numbers, std::optional<TrialId> trial, std::optional<DeviceId> device) {
  return {{"point", or_null(numbers.point_of(trial))},
          {"alone", numbers.is_alone(trial)},
          {"device", device ? Json(numbers.report->trace().devices[*device].ordinal) : Json()}};
}

Json row_json(const Numbering& numbers, const SummaryRow& row) {
  const RowOwner& owner = row.owner;
  Json json = place_json(numbers, owner.trial, owner.device);
  json["process"] = owner.process ? Json(numbers.report->trace().processes[*owner.process].name) : Json();
  json["task"] = or_null(owner.task);
  json["copy"] = or_null(owner.copy);
  json["step"] = or_null(owner.step);
  json["kernel"] = or_null(owner.kernel);
  json["range"] = or_null(owner.range);
  json["metric"] = info(row.metric).name;
  json["stat"] = name_of(row.stat);
  json.update(reading_json(reading_of(row)));
  return json;
}

Json device_json(const Device& device) {
  const std::optional<ClockQuality>& clock = device.clock;
  return {{"device", device.ordinal},
          {"name", device.name},
          {"uuid", device.uuid},
          {"timer_tick_ns", clock ? Json(clock->tick.count()) : Json()},
          {"clock_error_ns", clock ? Json(clock->error.count()) : Json()},
          {"drift_ppm", clock ? or_null(clock->drift_ppm) : Json()}};
}

Json point_json(const Numbering& numbers, const Point& point) {
  Json parameters = Json::object();
  for (const Parameter& parameter : point.parameters) parameters[parameter.name] = parameter.value;
  return {{"point", numbers.of(numbers.report->trace().points.id_of(point))},
          {"parameters", std::move(parameters)},
          {"skipped", or_null(point.skipped)}};
}

Json overload_json(const Numbering& numbers, const Overload& overload) {
  const Task& task = numbers.report->trace().tasks[overload.task];
  return {{"point", or_null(numbers.point_of(task.trial))},
          {"alone", numbers.is_alone(task.trial)},
          {"task", task.name},
          {"copy", or_null(task.copy)},
          {"backlog", overload.backlog},
          {"never_launched", overload.never_launched}};
}

Json slicing_json(const Numbering& numbers, const Slicing& slicing) {
  Json json = place_json(numbers, slicing.trial, slicing.device);
  json["contexts"] = slicing.contexts;
  json["slices"] = slicing.slices.size();
  json["overlap_ns"] = slicing.overlap.count();
  return json;
}

Json interference_json(const Numbering& numbers, const Interference& found) {
  Json json = place_json(numbers, found.trial, found.device);
  json["stretches"] = found.stretches;
  json["lost_ns"] = found.lost.count();
  json["measured_ns"] = found.measured.count();
  return json;
}

Json verdict_json(const Numbering& numbers, const Verdict& verdict) {
  const Expectation& expectation = numbers.report->trace().question.expectations[verdict.expectation];
  const Unit unit = unit_of(expectation.measure);
  return {{"expectation", verdict.expectation},
          {"point", verdict.point ? Json(numbers.of(*verdict.point)) : Json()},
          {"measure", measure_phrase(expectation.measure)},
          {"min", quantity(expectation.min, unit)},
          {"max", quantity(expectation.max, unit)},
          {"outcome", name_of(verdict.outcome)},
          {"reason", verdict.reason.empty() ? Json() : Json(verdict.reason)},
          {"measured", verdict.reading ? reading_json(*verdict.reading) : Json()}};
}

Json trace_json(const Numbering& numbers) {
  const Report& report = *numbers.report;
  const Trace& trace = report.trace();
  const Summary& summary = report.summary();
  const Provenance& provenance = trace.provenance;
  const std::optional<ScenarioSource>& scenario = provenance.scenario;
  const auto each = [&](const auto& items, auto convert) {
    return array_of(items, [&](const auto& item) { return convert(numbers, item); });
  };
  Json figures = Json::object();
  for (const auto& [name, reading] : summary.figures) figures[name] = reading_json(reading);

  Json json = Json::object();
  json["trace"] = report.path;
  json["headline"] = headline_of(report);
  json["answers"] = summary.answers;
  json["scenario"] = scenario ? Json(scenario->name) : Json();
  json["question"] = trace.question.text.empty() ? Json() : Json(trace.question.text);
  json["seed"] = scenario ? Json(scenario->seed) : Json();
  json["overrides"] = scenario ? Json(scenario->overrides) : Json::array();
  json["recorded_at"] = provenance.recorded_at.empty() ? Json() : Json(provenance.recorded_at);
  json["host"] = or_null(provenance.host);
  json["collector"] = provenance.collector;
  json["versions"] = provenance.versions;
  json["devices"] = array_of(trace.devices, device_json);
  json["partial"] = or_null(provenance.partial);
  json["counters"] = trace.counters;
  json["warnings"] = warnings_of(report);
  json["points"] = each(trace.points, point_json);
  json["overloaded"] = each(summary.overloads, overload_json);
  json["interference"] = each(summary.interference, interference_json);
  json["slicing"] = each(summary.slicings, slicing_json);
  json["time_slicing"] = explain_time_slicing(report);
  json["figures"] = std::move(figures);
  json["verdicts"] = each(summary.verdicts, verdict_json);
  return json;
}

}  // namespace

void print_summary_json(std::ostream& out, std::span<const Report> reports) {
  JsonStream document(out);
  document.open(Json::object(), "traces");
  for (const Numbering& numbers : number_reports(reports)) {
    document.open(trace_json(numbers), "rows");
    for_each_row(*numbers.report->analysis,
                 [&](const SummaryRow& row) { document.add(row_json(numbers, row)); });
    document.close();
  }
  document.close();
}

}  // namespace gpuwait
