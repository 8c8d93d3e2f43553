#include "analysis/gate/criteria.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "analysis/gate/job_samples.hpp"
#include "analysis/gate/renamed.hpp"
#include "analysis/metrics/measures.hpp"

namespace gpuwait {
namespace {

// Points are matched by the parameters that vary within a trace. One that is fixed may differ between the
// baseline and the checked runs: it is what the user changed.
std::set<std::string> varying_names(RunSet checked, RunSet baseline) {
  std::set<std::string> names;
  for (const RunSet run_set : {checked, baseline}) {
    for (const Observation& run : run_set) {
      for (const Point& point : run.trace().points) {
        for (const Parameter& value : point.parameters) {
          if (std::ranges::count(run.trace().points.begin()->parameters, value) == 0)
            names.insert(value.name);
        }
      }
    }
  }
  return names;
}

std::vector<Parameter> key_of(const Point& point, const std::set<std::string>& varying) {
  std::vector<Parameter> key = point.parameters;
  std::erase_if(key, [&](const Parameter& value) { return !varying.contains(value.name); });
  return key;
}

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

std::vector<std::string> task_names(const Observation& run, std::span<const Parameter> key) {
  std::vector<std::string> names;
  const std::optional<TrialId> trial = run.trial_with(key);
  for (const TaskId task : trial ? run.index().tasks_of(*trial) : std::span<const TaskId>())
    add_once(names, run.trace().tasks[task].name);
  return names;
}

// Without the scenario, "a.b" could be a task or a step of one.
Subject resolved(const Subject& subject, const Trace& trace) {
  const auto is_task = [&](const std::string& name) {
    return std::ranges::count(trace.tasks, name, &Task::name) > 0;
  };
  if (subject.step || is_task(subject.task)) return subject;
  for (std::size_t dot = 0; (dot = subject.task.find('.', dot + 1)) != std::string::npos;) {
    if (is_task(subject.task.substr(0, dot)))
      return {subject.task.substr(0, dot), subject.task.substr(dot + 1)};
  }
  return subject;
}

Measure resolved(Measure measure, const Trace& trace) {
  if (auto* relation = std::get_if<RelationMeasure>(&measure)) {
    for (Subject& subject : relation->subjects) subject = resolved(subject, trace);
  } else if (std::optional<Subject>& subject = std::get<MetricMeasure>(measure).subject) {
    subject = resolved(*subject, trace);
  }
  return measure;
}

// As in a scenario, a budget passes over the points that ran without its task, unless all did.
void add_budget(std::vector<Criterion>& criteria, const Budget& budget, const Observation& run,
                const std::set<std::string>& varying) {
  const Trace& trace = run.trace();
  Criterion criterion{resolved(budget.measure, trace), budget.selector, {}, budget.min, budget.max};
  if (const JobSet* found = detected_jobs(run);
      found != nullptr && budget.selector && budget.selector->kind == Selector::Kind::jobs)
    criterion.selector = {Selector::Kind::jobs, found->name, found->source};
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  const auto lacks_task = [&](const Criterion& each) {
    const std::vector<std::string> names = task_names(run, each.point);
    return measure != nullptr && measure->subject && !names.empty() &&
           std::ranges::count(names, measure->subject->task) == 0;
  };
  std::vector<Criterion> found;
  for (const Point& point : trace.points) {
    if (budget.where && !budget.where(point)) continue;
    found.emplace_back(criterion).point = key_of(point, varying);
  }
  if (!std::ranges::all_of(found, lacks_task)) std::erase_if(found, lacks_task);
  criteria.insert(criteria.end(), found.begin(), found.end());
  if (found.empty()) {
    if (budget.where) criterion.obstacle = "its `where` fits no point of the trace";
    criteria.push_back(criterion);
    return;
  }
  for (const Budget::Listed& value : budget.listed) {
    if (std::ranges::none_of(trace.points, value.fits))
      criteria.emplace_back(criterion).obstacle = value.place + ": no point of the trace has this value";
  }
}

void visit_comparisons(const CriterionVisitor& visit, Criterion criterion,
                       const std::optional<Subject>& subject) {
  const bool of_jobs = subject || criterion.selector->kind == Selector::Kind::range;
  for (const Metric metric : of_jobs ? std::array{Metric::start_latency, Metric::response}
                                     : std::array{Metric::head_latency, Metric::duration}) {
    for (const Stat stat : {Stat::p50, Stat::p99}) {
      criterion.measure = MetricMeasure{metric, stat, subject};
      visit(criterion);
    }
  }
}

std::set<std::string_view> op_names(RunSet run_set) {
  std::set<std::string_view> names;
  for (const Observation& run : run_set) {
    for (const auto& [name, ops] : run.ops_by_name(std::nullopt)) names.emplace(name);
  }
  return names;
}

bool are_programs(RunSet run_set) {
  return std::ranges::all_of(run_set, [](const Observation& run) { return run.trace().points.empty(); });
}

// A loop also gets slower by what it does between its jobs.
void visit_job_times(const CriterionVisitor& visit, Criterion criterion, RunSet checked) {
  for (const Stat stat : {Stat::mean, Stat::p50, Stat::p90, Stat::p99, Stat::max}) {
    criterion.measure = MetricMeasure{Metric::job_time, stat};
    visit(criterion);
  }
  if (!criterion.obstacle.empty() || time_between_jobs(checked, criterion) < 0.05) return;
  criterion.is_detail = true;
  for (const Stat stat : {Stat::mean, Stat::max}) {
    criterion.measure = MetricMeasure{Metric::job_period, stat};
    visit(criterion);
  }
}

Criterion of_detected_jobs(RunSet checked, RunSet baseline) {
  Criterion criterion{.selector = Selector{Selector::Kind::jobs}};
  std::vector<std::string> names;
  for (const RunSet run_set : {baseline, checked}) {
    for (const Observation& run : run_set) {
      const JobSet* found = detected_jobs(run);
      if (found == nullptr) continue;
      if (names.empty()) criterion.selector = {Selector::Kind::jobs, found->name, found->source};
      add_once(names, found->name);
    }
  }
  if (names.size() > 1) {
    criterion.obstacle = "the jobs are " + names[0] + " in one trace and " + names[1] +
                         " in another; name a range that all have with --range, or record a new baseline";
  }
  return criterion;
}

void visit_jobs(const CriterionVisitor& visit, const Demands& demands, RunSet checked, RunSet baseline) {
  if (!demands.chooses_work()) visit_job_times(visit, of_detected_jobs(checked, baseline), checked);
  for (const Selector& selector : demands.selectors) {
    if (selector.is_of_jobs()) visit_job_times(visit, {.selector = selector}, checked);
  }
}

void visit_kernels(const CriterionVisitor& visit, Criterion criterion, RunSet checked, RunSet baseline) {
  const auto pairs = pair_names(op_names(checked), op_names(baseline));
  for (const auto& [name, old_name] : pairs) {
    // Its time is mostly a wait for other ranks, which differs from run to run and is in the job's time
    // anyway.
    if (criterion.is_detail && is_collective(name)) continue;
    criterion.selector = Selector{Selector::Kind::name, std::string(name)};
    criterion.old_name = old_name == name ? "" : old_name;
    visit_comparisons(visit, criterion, {});
  }
}

}  // namespace

Criterion Criterion::in_baseline() const {
  Criterion then = *this;
  if (!old_name.empty()) then.selector.value().text = old_name;
  return then;
}

bool Criterion::compares_jobs() const { return !is_budget() && is_of_jobs(measure) && !is_detail; }

bool Criterion::compares_periods() const { return is_of_jobs(measure) && is_detail; }

std::vector<std::string> Demands::ranges() const {
  std::vector<std::string> names;
  std::vector<Selector> all = selectors;
  for (const Budget& budget : budgets) {
    if (budget.selector) all.push_back(*budget.selector);
  }
  for (const Selector& selector : all) {
    if (selector.kind == Selector::Kind::range) add_once(names, selector.text);
  }
  return names;
}

std::vector<Criterion> budget_criteria(const Demands& demands, RunSet checked, RunSet baseline) {
  const std::set<std::string> varying = varying_names(checked, baseline);
  const Trace& trace = checked.front().trace();
  std::vector<Criterion> criteria;
  for (const Expectation& expected : trace.question.expectations) {
    for (const PointId point : expected.points)
      criteria.push_back(
          {expected.measure, {}, key_of(trace.points[point], varying), expected.min, expected.max});
  }
  for (const Budget& budget : demands.budgets) add_budget(criteria, budget, checked.front(), varying);
  return criteria;
}

void visit_baseline_criteria(const Demands& demands, RunSet checked, RunSet baseline,
                             const CriterionVisitor& visit) {
  if (baseline.empty()) return;
  const std::set<std::string> varying = varying_names(checked, baseline);
  const bool chosen = demands.chooses_work();
  std::vector<const Observation*> runs;
  std::vector<std::vector<Parameter>> keys;
  for (const RunSet run_set : {baseline, checked}) {
    for (const Observation& run : run_set) {
      runs.push_back(&run);
      if (run.trace().points.empty()) add_once(keys, {});
      for (const Point& point : run.trace().points) add_once(keys, key_of(point, varying));
    }
  }
  const bool of_programs = are_programs(checked) && are_programs(baseline);
  if (of_programs) visit_jobs(visit, demands, checked, baseline);
  for (const std::vector<Parameter>& key : keys) {
    std::vector<std::string> tasks = demands.tasks;
    for (const Observation* run : chosen ? std::vector<const Observation*>() : runs) {
      for (const std::string& name : task_names(*run, key)) add_once(tasks, name);
    }
    for (const std::string& task : tasks)
      visit_comparisons(visit, {.point = key}, resolved(Subject{task}, baseline.front().trace()));
    for (const Selector& selector : demands.selectors)
      visit_comparisons(
          visit, {.selector = selector, .point = key, .is_detail = of_programs && selector.is_of_jobs()}, {});
    if (!chosen) visit_kernels(visit, {.point = key, .is_detail = of_programs}, checked, baseline);
  }
}

}  // namespace gpuwait
