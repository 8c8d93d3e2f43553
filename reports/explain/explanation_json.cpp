#include "reports/explain/explanation_json.hpp"

#include "reports/answer/bottleneck_wording.hpp"
#include "reports/json/json_output.hpp"
#include "reports/warnings.hpp"

namespace gpuwait {
namespace {

Json unless_empty(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json wait_json(const Explanation& explanation, const Instance& instance) {
  const Trace& trace = explanation.trace();
  const Wait& wait = instance.wait;
  const auto id = [&](const Op* op) {
    return op == nullptr ? Json() : Json(explanation.numbers().of(trace.ops.id_of(*op)));
  };
  const auto name = [&](const Op* op) { return op == nullptr ? Json() : Json(trace.names[op->name]); };
  return {{"op_id", id(instance.op)},
          {"op_name", name(instance.op)},
          {"phase", name_of(wait.phase)},
          {"cause", name_of(wait.cause)},
          {"start_ns", wait.when.start.time_since_epoch().count()},
          {"duration_ns", wait.when.length().count()},
          {"blocker_id", id(wait.blocker)},
          {"blocker_name", name(wait.blocker)},
          {"root_cause", name_of(wait.root)},
          {"root_name", name(wait.root_blocker)},
          {"confidence", name_of(wait.confidence)},
          {"detail", unless_empty(wait.detail)}};
}

Json bottleneck_json(const Numbering& numbers, const PathProfile& profile, std::size_t order) {
  const Report& report = *numbers.report;
  const JobSet& set = *profile.set;
  const Bottleneck& each = profile.bottlenecks[order];
  return {{"point", or_null(numbers.point_of(set.trial))},
          {"task", unless_empty(set.trial ? set.name : "")},
          {"range", unless_empty(set.trial ? "" : set.name)},
          {"trace", report.path},
          {"order", order + 1},
          {"reason", name_of(each.reason)},
          {"cause", unless_empty(each.cause ? name_of(*each.cause) : "")},
          {"where", unless_empty(place_text(report.trace(), each.place, true))},
          {"rank", or_null(each.late_rank())},
          {"time_ns", each.time.count()},
          {"gain_ns", each.gain.count()},
          {"job_time_ns", profile.job_time.count()},
          {"jobs", profile.jobs},
          {"jobs_affected", each.jobs},
          {"remedy", unless_empty(remedy_of(*report.analysis, profile, each))},
          {"untraced_ns", profile.untraced ? Json(profile.untraced->count()) : Json()},
          {"functions", array_of(each.functions, [&](const std::pair<CodeId, double>& function) {
             return Json{{"function", function_text(report.trace(), function.first)},
                         {"share", function.second}};
           })}};
}

Json explanation_json(const Explanation& explanation) {
  const Trace& trace = explanation.trace();
  const Numbering& numbers = explanation.numbers();
  const Diagnosis& diagnosis = explanation.diagnosis();
  Json json{{"trace", numbers.report->path},
            {"headline", explanation.headline()},
            {"ops", diagnosis.ops},
            {"warnings", warnings_of(*numbers.report)}};
  json["bottlenecks"] = Json::array();
  for (const PathProfile* profile : explanation.profiles()) {
    for (std::size_t order = 0; order < profile->bottlenecks.size(); ++order)
      json["bottlenecks"].push_back(bottleneck_json(numbers, *profile, order));
  }
  json["findings"] = array_of(diagnosis.findings, [&](const Finding& finding) {
    return Json{{"point", or_null(numbers.point_of(finding.trial))},
                {"victim", finding.victim},
                {"cause", name_of(finding.worst.wait.cause)},
                {"blocker", unless_empty(finding.blocker)},
                {"other_blockers", finding.other_blockers},
                {"total_ns", finding.total.count()},
                {"longest_ns", finding.longest.count()},
                {"ops", finding.ops},
                {"share", finding.share},
                {"sentence", explanation.sentence(finding)},
                {"remedy", unless_empty(explanation.remedy(finding))},
                {"worst", wait_json(explanation, finding.worst)}};
  });
  json["causes"] = Json::object();
  for (std::size_t cause = 0; const CauseTotal& total : diagnosis.causes) {
    json["causes"][std::string(cause_names.at(cause++))] = {
        {"at_head_ns", total.at_head.count()}, {"total_ns", total.in_all.count()}, {"ops", total.ops}};
  }
  json["queued_at_head_ns"] = diagnosis.queued_at_head.count();
  json["unexplained_ns"] = diagnosis.unexplained.count();
  json["worst"] = array_of(diagnosis.worst, [&](const Instance& worst) {
    return array_of(chain_of(explanation.waits(), worst),
                    [&](const Instance& link) { return wait_json(explanation, link); });
  });
  json["host_gaps"] = array_of(diagnosis.host_gaps, [](const Finding& gap) {
    return Json{{"cause", name_of(gap.worst.wait.cause)},
                {"total_ns", gap.total.count()},
                {"longest_ns", gap.longest.count()},
                {"ops", gap.ops}};
  });
  json["slow"] = array_of(diagnosis.slow, [&](const SlowOps& slow) {
    return Json{{"name", label_of(trace, *slow.example)},
                {"beside", label_of(trace, *slow.beside)},
                {"ops", slow.ops},
                {"median_ns", slow.typical.count()},
                {"alone_ns", slow.alone.count()},
                {"ops_alone", slow.ops_alone}};
  });
  return json;
}

}  // namespace

void print_explanations_json(std::ostream& out, const std::deque<Explanation>& explanations) {
  Json document = Json::object();
  document["traces"] = array_of(explanations, explanation_json);
  print_json(out, document);
}

}  // namespace gpuwait
