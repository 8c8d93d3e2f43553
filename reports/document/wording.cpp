#include "reports/document/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string value_at(const Point& point, const std::string& name) {
  const auto found = std::ranges::find(point.parameters, name, &Parameter::name);
  return found == point.parameters.end() ? "" : found->value;
}

// " µs" of "977 µs".
std::string_view unit_in(std::string_view quantity) {
  return quantity.substr(std::min(quantity.find(' '), quantity.size()));
}

std::string number_in(const std::string& quantity) { return quantity.substr(0, quantity.find(' ')); }

std::string subject_phrase(const Subject& subject) {
  return subject.step ? subject.task + '.' + *subject.step : subject.task;
}

}  // namespace

PointLabels::PointLabels(const Trace& trace) : trace_(&trace) {
  if (trace.points.empty()) return;
  for (const Parameter& first : trace.points.begin()->parameters) {
    const auto differs = [&](const Point& point) { return value_at(point, first.name) != first.value; };
    if (std::ranges::any_of(trace.points, differs)) names_.push_back(first.name);
  }
}

std::vector<std::string> PointLabels::values(PointId point) const {
  std::vector<std::string> values;
  values.reserve(names_.size());
  for (const std::string& name : names_) values.push_back(value_at(trace_->points[point], name));
  return values;
}

std::string PointLabels::label(PointId point) const {
  Point varying;
  for (const std::string& name : names_)
    varying.parameters.push_back({name, value_at(trace_->points[point], name)});
  const std::string label = label_of(varying);
  return label.empty() && trace_->points.size() > 1 ? fmt::format("point {}", index_of(point)) : label;
}

std::string PointLabels::at(std::optional<TrialId> trial) const {
  if (!trial) return "";
  const std::string point = label(trace_->trials[*trial].point);
  return (trace_->trials[*trial].alone ? " on its own" : "") + (point.empty() ? "" : " at " + point);
}

std::string counted(std::int64_t count, std::string_view singular) {
  const std::string_view plural = singular.ends_with("ss") || singular.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", format_count(count), singular, count == 1 ? "" : plural);
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string reading_cell(const Reading& reading) {
  const std::string value = format_measured(reading.estimate.value, reading);
  const std::string_view prefix = reading.lower_bound ? "≥ " : "";
  if (!reading.estimate.interval) return fmt::format("{}{}", prefix, value);

  const auto bound = [&](std::optional<double> of) { return of ? format_measured(*of, reading) : "?"; };
  std::string low = bound(reading.estimate.interval->low);
  std::string high = bound(reading.estimate.interval->high);
  const auto in_same_unit = [&](const std::string& of) { return of == "?" || unit_in(of) == unit_in(value); };
  if (in_same_unit(low) && in_same_unit(high)) {
    low = number_in(low);
    high = number_in(high);
  }
  return fmt::format("{}{} [{}, {}]", prefix, value, low, high);
}

std::string interval_phrase(const Reading& reading) {
  if (!reading.estimate.interval) return "";
  const auto [low, high] = *reading.estimate.interval;
  if (low && high) {
    const std::string from = format_measured(*low, reading);
    const std::string to = format_measured(*high, reading);
    return fmt::format("95% interval {} to {}", unit_in(from) == unit_in(to) ? number_in(from) : from, to);
  }
  if (low)
    return fmt::format("95% interval from {}, too few samples for its upper end",
                       format_measured(*low, reading));
  if (high)
    return fmt::format("95% interval up to {}, too few samples for its lower end",
                       format_measured(*high, reading));
  return "too few samples for an interval";
}

std::string measure_phrase(const Measure& measure) {
  if (const auto* relation = std::get_if<RelationMeasure>(&measure)) {
    constexpr auto names =
        std::to_array<std::string_view>({"start order", "finish order", "sequence", "overlap"});
    std::vector<std::string> subjects;
    subjects.reserve(relation->subjects.size());
    for (const Subject& subject : relation->subjects) subjects.push_back(subject_phrase(subject));
    return fmt::format("{} of {}", names.at(index_of(relation->relation)), joined(subjects, ", "));
  }
  const auto& metric = std::get<MetricMeasure>(measure);
  const std::vector<std::string> words{
      metric.subject ? subject_phrase(*metric.subject) : "",
      metric.process ? "process " + *metric.process : "",
      metric.alone ? "(alone)" : "",
      std::string(metric.cause ? name_of(*metric.cause) : ""),
      std::string(metric.reason ? name_of(*metric.reason) : info(metric.metric).name),
      metric.as_share ? "share"
      : metric.reason ? "time"
                      : "",
      std::string(metric.stat == Stat::value ? "" : name_of(metric.stat))};
  return joined(words, " ");
}

std::string limits_phrase(const Expectation& expectation) {
  const auto limit = [&](double value) { return format_measured(value, expectation.measure); };
  if (expectation.min && expectation.max) {
    return fmt::format("between {} and {}", limit(*expectation.min), limit(*expectation.max));
  }
  if (expectation.min) return "at least " + limit(*expectation.min);
  return expectation.max ? "at most " + limit(*expectation.max) : "measured";
}

}  // namespace gpuwait
