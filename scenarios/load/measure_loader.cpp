#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "scenarios/load/loaders.hpp"
#include "scenarios/plan/plan.hpp"

namespace gpuwait {
namespace {

std::string written(const Subject& subject) {
  return subject.step ? subject.task + '.' + *subject.step : subject.task;
}

constexpr std::array<std::pair<const char*, Relation>, 4> relations{{{"start_order", Relation::start_order},
                                                                     {"finish_order", Relation::finish_order},
                                                                     {"sequence", Relation::sequence},
                                                                     {"overlap", Relation::overlap}}};

// Tasks come before steps, so that one with a dot in its name is found as itself.
std::vector<Subject> subjects_of(const Mix& mix) {
  std::vector<Subject> subjects;
  subjects.reserve(mix.tasks.size());
  for (const TaskSpec& task : mix.tasks) subjects.push_back({.task = task.name});
  for (const CommandSpec& command : mix.commands) subjects.push_back({.task = command.name});
  for (const TaskSpec& task : mix.tasks) {
    std::set<std::string_view> seen{""};
    for (const Step& step : task.steps) {
      if (seen.insert(step.name).second) subjects.push_back({.task = task.name, .step = step.name});
    }
  }
  return subjects;
}

std::vector<std::string> processes_of(const Mix& mix) {
  std::vector<std::string> names;
  for (const ProcessSpec& process : mix.processes) {
    for (int copy = 0; copy < process.copies; ++copy)
      names.push_back(copy_name(process.name, copy, process.copies));
  }
  return names;
}

std::optional<Subject> find_subject(const std::string& text, const std::vector<const Mix*>& mixes) {
  for (const Mix* mix : mixes) {
    for (const Subject& subject : subjects_of(*mix)) {
      if (written(subject) == text) return subject;
    }
  }
  return std::nullopt;
}

bool has_process(const std::string& name, const std::vector<const Mix*>& mixes) {
  return std::ranges::any_of(
      mixes, [&](const Mix* mix) { return std::ranges::count(processes_of(*mix), name) > 0; });
}

Subject load_subject(const Field& field, const std::vector<const Mix*>& mixes) {
  const std::string text = field.text();
  if (mixes.empty()) return {.task = text};
  if (const std::optional<Subject> subject = find_subject(text, mixes)) return *subject;
  std::set<std::string> names;
  for (const Mix* mix : mixes) {
    for (const Subject& subject : subjects_of(*mix)) names.insert(written(subject));
  }
  field.fail("is no task or named step at the points that this applies to; " +
             suggest(text, {names.begin(), names.end()}));
}

std::string load_process(const Field& field, const std::vector<const Mix*>& mixes) {
  if (mixes.empty() || has_process(field.text(), mixes)) return field.text();
  std::set<std::string> names;
  for (const Mix* mix : mixes) std::ranges::copy(processes_of(*mix), std::inserter(names, names.end()));
  field.fail("is no process at the points that this applies to; " +
             suggest(field.text(), {names.begin(), names.end()}));
}

Metric load_metric(const Field& field, bool in_budget) {
  std::vector<std::string> names;
  for (const MetricInfo& metric : all_metrics()) {
    if (metric.scope == Scope::job && !in_budget && field.is_word(plain_word(metric.name)))
      field.fail("can be bounded only in a budget file; give that to gpuwait check with --budget");
    if (metric.scope == Scope::report || (metric.scope == Scope::job && !in_budget)) continue;
    if (field.is_word(plain_word(metric.name))) return metric.metric;
    names.emplace_back(metric.name);
  }
  field.fail("is not a metric; " + suggest(field.text(), names));
}

Cause load_cause(const Field& field) {
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    if (field.is_word(plain_word(cause_names.at(cause)))) return static_cast<Cause>(cause);
  }
  field.fail("is not a cause; " + suggest(field.text(), {cause_names.begin(), cause_names.end()}));
}

Stat load_stat(const FieldTable& table, const MetricInfo& metric) {
  if (!metric.distribution && !table.has("stat")) return Stat::value;
  const Field field = table.require("stat", "\"p99\"");
  if (metric.distribution && field.is_word("median")) return Stat::p50;
  std::vector<std::string> names;
  for (const Stat stat : all_stats()) {
    if ((stat == Stat::value) == metric.distribution) continue;
    if (field.is_word(name_of(stat))) return stat;
    names.emplace_back(name_of(stat));
  }
  field.fail(fmt::format("is not a statistic of {}; choose from {}", metric.name, fmt::join(names, ", ")));
}

Reason load_reason(const Field& field) {
  for (std::size_t reason = 0; reason < reason_names.size(); ++reason) {
    if (field.is_word(plain_word(reason_names.at(reason)))) return static_cast<Reason>(reason);
  }
  field.fail("is not a reason; " + suggest(field.text(), {reason_names.begin(), reason_names.end()}));
}

MetricMeasure load_job_measure(const FieldTable& table, Metric metric) {
  for (const char* key : {"kernel", "cause", "process", "alone"}) {
    if (const auto field = table.find(key))
      field->fail("does not apply to the time of whole jobs; remove it");
  }
  MetricMeasure measure{.metric = metric};
  if (const auto task = table.find("task")) measure.subject = Subject{task->text()};
  if (const auto reason = table.find("reason")) {
    if (metric != Metric::job_time)
      reason->fail(fmt::format("does not go with {}; remove the metric", info(metric).name));
    measure.reason = load_reason(*reason);
  }
  const bool is_whole = metric == Metric::job_time || metric == Metric::job_period;
  const bool is_part = measure.reason || (!is_whole && metric != Metric::span);
  const std::optional<Field> bound = table.has("max") ? table.find("max") : table.find("min");
  measure.as_share = is_part && bound && bound->quantity().value_or(Quantity{}).unit == "%";

  const bool has_stat = table.has("stat") && !table.find("stat")->is_word("value");
  if (has_stat || (is_whole && !is_part)) {
    measure.stat = load_stat(table, {.name = info(metric).name, .distribution = true});
  } else if (measure.reason || measure.as_share || measure.subject || table.has("range")) {
    measure.stat = Stat::mean;
  }
  return measure;
}

// A reason or a cause implies one.
Metric metric_of(const FieldTable& table, bool in_budget) {
  if (!table.has("metric") && table.has("reason")) return Metric::job_time;
  if (!table.has("metric") && table.has("cause"))
    return table.has("stat") ? Metric::wait : Metric::wait_share;
  return load_metric(table.require("metric", "\"start_latency\""), in_budget);
}

MetricMeasure load_metric_measure(const FieldTable& table, const std::vector<const Mix*>& mixes) {
  const MetricInfo& metric = info(metric_of(table, mixes.empty()));
  if (metric.scope == Scope::job || table.has("reason")) return load_job_measure(table, metric.metric);
  MetricMeasure measure{.metric = metric.metric, .stat = load_stat(table, metric)};
  if (metric.metric == Metric::wait || metric.metric == Metric::wait_share) {
    measure.cause = load_cause(table.require("cause", "\"sm_full\""));
  } else if (const auto cause = table.find("cause")) {
    cause->fail(fmt::format("does not go with {}; remove the metric", metric.name));
  }
  const bool of_task = metric.scope == Scope::task || metric.scope == Scope::step;
  if (const auto selector = table.has("kernel") ? table.find("kernel") : table.find("range")) {
    if (!of_task || !metric.distribution || metric.metric == Metric::cpu_time)
      selector->fail("goes only with a statistic of a latency, a duration or a cause's wait");
    if (const auto alone = table.find("alone")) alone->fail("goes only with a task; remove it");
  } else if (of_task) {
    if (mixes.empty() && !table.has("task"))
      table.fail(R"(it must say whose figure this is; add task, kernel or range, as in task = "urgent")");
    const Field task = table.require("task", "\"urgent\"");
    measure.subject = load_subject(task, mixes);
    if (measure.subject->step && metric.scope == Scope::task) {
      task.fail(fmt::format("is a step, and {} belongs to a whole task", metric.name));
    }
  } else if (const auto task = table.find("task")) {
    task->fail(fmt::format("does not apply: {} belongs to no single task; remove it", metric.name));
  }
  if (const auto process = table.find("process")) {
    if (metric.scope != Scope::process)
      process->fail(fmt::format("does not apply to {}; remove it", metric.name));
    measure.process = load_process(*process, mixes);
  } else if (metric.metric == Metric::gpu_share) {
    std::ignore = table.require("process", "\"main\"");
  }
  if (const auto alone = table.find("alone")) {
    measure.alone = alone->flag();
    if (measure.alone && !of_task) alone->fail("needs a metric of a task");
  }
  return measure;
}

}  // namespace

Measure load_measure(const FieldTable& table, std::vector<std::string> other_keys,
                     const std::vector<const Mix*>& mixes) {
  other_keys.emplace_back("where");
  for (const auto& [key, relation] : relations) {
    const std::optional<Field> field = table.find(key);
    if (!field) continue;
    other_keys.emplace_back(key);
    table.allow(other_keys);
    RelationMeasure measure{.relation = relation};
    for (const Field& subject : field->list()) measure.subjects.push_back(load_subject(subject, mixes));
    if (measure.subjects.size() < 2) field->fail(R"(needs two or more tasks or steps, such as ["a", "b"])");
    const bool one_task = std::ranges::all_of(measure.subjects, [&](const Subject& subject) {
      return subject.task == measure.subjects.front().task;
    });
    if (!one_task && std::ranges::any_of(mixes, [](const Mix* mix) { return mix->timing.rounds == 0; })) {
      field->fail("compares the jobs of one round; give the scenario rounds instead of a duration");
    }
    if (table.has("kernel") || table.has("range") || table.has("reason"))
      field->fail("compares tasks or steps; remove kernel, range and reason");
    return measure;
  }
  other_keys.insert(other_keys.end(), {"task", "process", "metric", "stat", "alone", "cause"});
  for (const auto& entry : relations) other_keys.emplace_back(entry.first);
  table.allow(other_keys);
  return load_metric_measure(table, mixes);
}

std::vector<std::string> absent_from(const FieldTable& table, const std::vector<const Mix*>& mixes) {
  std::vector<std::string> absent;
  const auto look_at = [&](const char* key) {
    const std::optional<Field> field = table.find(key);
    for (const Field& name : field ? field->list() : std::vector<Field>{}) {
      if (!find_subject(name.text(), mixes)) absent.push_back(name.text());
    }
  };
  look_at("task");
  for (const auto& entry : relations) look_at(entry.first);
  if (const auto process = table.find("process"); process && !has_process(process->text(), mixes))
    absent.push_back(process->text());
  return absent;
}

bool applies_to(const Measure& measure, const Mix& mix) {
  const std::vector<Subject> present = subjects_of(mix);
  const auto is_there = [&](const Subject& subject) {
    return std::ranges::find(present, subject) != present.end();
  };
  if (const auto* metric = std::get_if<MetricMeasure>(&measure)) {
    return (!metric->subject || is_there(*metric->subject)) &&
           (!metric->process || has_process(*metric->process, {&mix}));
  }
  return std::ranges::all_of(std::get<RelationMeasure>(measure).subjects, is_there);
}

}  // namespace gpuwait
