#include "trace/store/question_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "trace/invariants.hpp"

namespace gpuwait::file {
namespace {

// Copying or printing a value recurses as deep as the file nests, so decoders take references only.
using Json = nlohmann::json;

constexpr auto relation_names =
    std::to_array<std::string_view>({"start_order", "finish_order", "sequence", "overlap"});

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <class Value>
std::optional<Value> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<Value>());
}

template <class Value, class Encode>
Json encode_list(const std::vector<Value>& values, Encode encode) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(encode(value));
  return list;
}

template <class Value>
std::vector<Value> decode_list(const Json& list, Value (*decode)(const Json&)) {
  std::vector<Value> values;
  for (const Json& json : list.get_ref<const Json::array_t&>()) values.push_back(decode(json));
  return values;
}

std::optional<Relation> relation_named(std::string_view name) {
  const auto* found = std::ranges::find(relation_names, name);
  if (found == relation_names.end()) return std::nullopt;
  return static_cast<Relation>(found - relation_names.begin());
}

template <class Enum>
Enum decode_name(const Json& object, const char* key, std::optional<Enum> (*named)(std::string_view)) {
  if (const auto value = named(object.at(key).get<std::string>())) return *value;
  throw Defect(fmt::format("its question names a {} that this version does not know", key));
}

Json encode_point(PointId point) { return index_of(point); }

PointId decode_point(const Json& json) {
  if (!json.is_number_unsigned() || !std::in_range<std::uint32_t>(json.get<std::uint64_t>())) {
    throw Defect("its question names a point that does not exist");
  }
  return static_cast<PointId>(json.get<std::uint32_t>());
}

Json encode_subject(const Subject& subject) {
  return {{"task", subject.task}, {"step", or_null(subject.step)}};
}

Subject decode_subject(const Json& json) {
  return {json.at("task").get<std::string>(), unless_null<std::string>(json.at("step"))};
}

Json encode_measure(const Measure& measure) {
  if (const auto* relation = std::get_if<RelationMeasure>(&measure)) {
    return {{"relation", relation_names.at(index_of(relation->relation))},
            {"subjects", encode_list(relation->subjects, encode_subject)}};
  }
  const auto& metric = std::get<MetricMeasure>(measure);
  Json json{{"metric", info(metric.metric).name},
            {"stat", name_of(metric.stat)},
            {"subject", metric.subject ? encode_subject(*metric.subject) : Json()},
            {"process", or_null(metric.process)},
            {"alone", metric.alone}};
  if (metric.cause) json["cause"] = name_of(*metric.cause);
  return json;
}

Measure decode_measure(const Json& json) {
  if (json.contains("relation")) {
    return RelationMeasure{decode_name(json, "relation", relation_named),
                           decode_list(json.at("subjects"), decode_subject)};
  }
  MetricMeasure measure;
  measure.metric = decode_name(json, "metric", metric_named);
  measure.stat = decode_name(json, "stat", stat_named);
  if (!json.at("subject").is_null()) measure.subject = decode_subject(json.at("subject"));
  measure.process = unless_null<std::string>(json.at("process"));
  measure.alone = json.at("alone").get<bool>();
  if (json.contains("cause")) measure.cause = decode_name(json, "cause", cause_named);
  return measure;
}

Json encode_figure(const Figure& figure) {
  return {{"name", figure.name},
          {"measure", encode_measure(figure.measure)},
          {"point", encode_point(figure.point)}};
}

Figure decode_figure(const Json& json) {
  return {json.at("name").get<std::string>(), decode_measure(json.at("measure")),
          decode_point(json.at("point"))};
}

Json encode_operand(const Operand& operand) {
  return {{"factor", operand.factor}, {"figure", or_null(operand.figure)}};
}

Operand decode_operand(const Json& json) {
  return {json.at("factor").get<double>(), unless_null<std::string>(json.at("figure"))};
}

Json encode_comparison(const Comparison& comparison) {
  return {{"lesser", encode_operand(comparison.lesser)}, {"greater", encode_operand(comparison.greater)}};
}

Comparison decode_comparison(const Json& json) {
  return {decode_operand(json.at("lesser")), decode_operand(json.at("greater"))};
}

Json encode_answer(const Answer& answer) {
  return {{"conditions", encode_list(answer.conditions, encode_comparison)},
          {"say", answer.say},
          {"otherwise", or_null(answer.otherwise)}};
}

Answer decode_answer(const Json& json) {
  return {decode_list(json.at("conditions"), decode_comparison), json.at("say").get<std::string>(),
          unless_null<std::string>(json.at("otherwise"))};
}

Json encode_expectation(const Expectation& expectation) {
  return {{"measure", encode_measure(expectation.measure)},
          {"points", encode_list(expectation.points, encode_point)},
          {"min", or_null(expectation.min)},
          {"max", or_null(expectation.max)}};
}

Expectation decode_expectation(const Json& json) {
  return {decode_measure(json.at("measure")), decode_list(json.at("points"), decode_point),
          unless_null<double>(json.at("min")), unless_null<double>(json.at("max"))};
}

}  // namespace

std::string encode_question(const Question& question) {
  const Json json{{"text", question.text},
                  {"figures", encode_list(question.figures, encode_figure)},
                  {"answers", encode_list(question.answers, encode_answer)},
                  {"expectations", encode_list(question.expectations, encode_expectation)}};
  // Text from the command line need not be UTF-8, and is not worth a lost run.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Question decode_question(std::string_view json) {
  try {
    const Json root = Json::parse(json);
    return {root.at("text").get<std::string>(), decode_list(root.at("figures"), decode_figure),
            decode_list(root.at("answers"), decode_answer),
            decode_list(root.at("expectations"), decode_expectation)};
  } catch (const Json::exception& error) {
    throw Defect(fmt::format("its question cannot be read: {:.200}", error.what()));
  }
}

}  // namespace gpuwait::file
