#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "trace/invariants.hpp"
#include "trace/store/tables.hpp"

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

namespace gpuwait {
namespace {

// Copying or printing a value recurses as deep as the file nests, so decoders take references only.
using Json = nlohmann::json;

constexpr auto relation_names =
    std::to_array<std::string_view>({"start_order", "finish_order", "sequence", "overlap"});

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

}  // namespace

// nlohmann/json finds these by their arguments, so they are in the namespace of the types.
// NOLINTBEGIN(misc-use-internal-linkage)
template <class Record>
void from_json(const Json& json, std::vector<Record>& list) {
  for (const Json& element : json.get_ref<const Json::array_t&>()) element.get_to(list.emplace_back());
}

void from_json(const Json& json, PointId& point) {
  if (!json.is_number_unsigned() || !std::in_range<std::uint32_t>(json.get<std::uint64_t>())) {
    throw Defect("its question names a point that does not exist");
  }
  point = static_cast<PointId>(json.get<std::uint32_t>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subject, task, step)

void to_json(Json& json, const Measure& measure) {
  if (const auto* relation = std::get_if<RelationMeasure>(&measure)) {
    json = {{"relation", relation_names.at(index_of(relation->relation))}, {"subjects", relation->subjects}};
    return;
  }
  const auto& metric = std::get<MetricMeasure>(measure);
  json = {{"metric", info(metric.metric).name},
          {"stat", name_of(metric.stat)},
          {"subject", metric.subject},
          {"process", metric.process},
          {"alone", metric.alone}};
  if (metric.cause) json["cause"] = name_of(*metric.cause);
}

void from_json(const Json& json, Measure& measure) {
  if (json.contains("relation")) {
    RelationMeasure& relation = measure.emplace<RelationMeasure>();
    relation.relation = decode_name(json, "relation", relation_named);
    json.at("subjects").get_to(relation.subjects);
    return;
  }
  MetricMeasure& metric = measure.emplace<MetricMeasure>();
  metric.metric = decode_name(json, "metric", metric_named);
  metric.stat = decode_name(json, "stat", stat_named);
  json.at("subject").get_to(metric.subject);
  json.at("process").get_to(metric.process);
  json.at("alone").get_to(metric.alone);
  if (json.contains("cause")) metric.cause = decode_name(json, "cause", cause_named);
}
// NOLINTEND(misc-use-internal-linkage)

// The members' names are the keys in the file, so renaming one changes the format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, name, measure, point)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operand, factor, figure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, lesser, greater)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, conditions, say, otherwise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Expectation, measure, points, min, max)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Question, text, figures, answers, expectations)

std::string file::encode_question(const Question& question) {
  // Text from the command line need not be UTF-8, and is not worth a lost run.
  return Json(question).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Question file::decode_question(std::string_view json) {
  try {
    return Json::parse(json).get<Question>();
  } catch (const Json::exception& error) {
    throw Defect(fmt::format("its question cannot be read: {:.200}", error.what()));
  }
}

}  // namespace gpuwait
