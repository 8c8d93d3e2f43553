#include "analysis/gate/why_open.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/gate/samples.hpp"
#include "analysis/jobs/range_jobs.hpp"
#include "analysis/metrics/measures.hpp"
#include "text/spelling.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string why_no_range(const Trace& trace, const std::string& name) {
  if (!ranges_named(trace, name).empty())
    return "no range of this name has that metric; choose another metric";
  std::set<NameId> ids;
  for (const Range& range : trace.ranges) ids.insert(range.name);
  std::map<std::string, std::vector<std::string>> families;
  for (const NameId id : ids) families[family_of(trace.names[id])].push_back(trace.names[id]);
  std::vector<std::string> names;
  names.reserve(families.size());
  for (const auto& [family, members] : families)
    names.push_back(members.size() > 1 ? family : members.front());
  return names.empty() ? "it has no ranges; without one, gpuwait finds the jobs itself"
                       : "no range has this name; " + suggest(name, names);
}

std::string why_no_task(const Trace& trace, const Subject& subject) {
  std::set<std::string> names;
  for (const Task& task : trace.tasks) names.insert(task.name);
  for (const Op& op : trace.ops) {
    if (op.task && op.step) names.insert(trace.tasks[*op.task].name + '.' + trace.names[*op.step]);
  }
  const std::string name = subject.step ? subject.task + '.' + *subject.step : subject.task;
  if (names.contains(name))
    return "no such task or step has that metric at this point; choose another metric or point";
  return "no task or step has this name; " + suggest(name, {names.begin(), names.end()});
}

std::string too_few(std::string_view whose, std::int64_t samples, Stat stat, std::int64_t needed) {
  return fmt::format("too few samples: {} needs {}, and the {} has {}", name_of(stat), format_count(needed),
                     whose, format_count(samples));
}

}  // namespace

std::string why_absent(RunSet run_set, const Criterion& criterion) {
  const Observation& run = *std::find_if(run_set.begin(), run_set.end() - 1, [&](const Observation& each) {
    return !reading_in({&each, 1}, criterion, usual_tail);
  });
  const Trace& trace = run.trace();
  const std::optional<PointId> point = run.point_with(criterion.point);
  if (!point && (!trace.points.empty() || !criterion.point.empty()))
    return "it has no such point; sweep the same values in both";
  if (point && trace.points[*point].skipped) return "the point was skipped: " + *trace.points[*point].skipped;
  if (point && !trial_at(trace, *point)) return "the run ended before this point; run it again";
  const auto* measure = std::get_if<MetricMeasure>(&criterion.measure);
  if (measure != nullptr && measure->subject)
    return point ? why_no_task(trace, *measure->subject)
                 : "a recorded program has no tasks; name a kernel or a range";
  if (!criterion.selector) return "it has no such measurement; gpuwait summary --all lists those that it has";
  if (criterion.selector->kind == Selector::Kind::range) return why_no_range(trace, criterion.selector->text);
  if (criterion.selector->kind == Selector::Kind::jobs)
    return point ? "a scenario's jobs belong to its tasks; name one"
                 : "it has no whole job; record for longer";
  return "no kernel with that metric matches; gpuwait summary lists the kernels";
}

void explain_interval(Check& check, double tail) {
  const Stat stat = stat_of(check.criterion);
  const std::int64_t of_baseline = samples_needed(stat, usual_tail);
  const std::int64_t of_trace = samples_needed(stat, tail);
  if (check.baseline && check.baseline->samples < of_baseline) {
    check.samples_needed = of_baseline;
    check.reason = too_few("baseline", check.baseline->samples, stat, of_baseline);
  } else if (check.measured->lower_bound) {
    check.reason = overloaded;
  } else if (check.measured->samples < of_trace) {
    check.samples_needed = of_trace;
    check.reason = too_few("trace", check.measured->samples, stat, of_trace);
    check.more_runs_can_help = true;
  } else {
    check.reason = check.baseline
                       ? "the interval does not rule out twice the tolerance; longer runs of both narrow it"
                       : "the interval reaches past the limit; a longer run narrows it";
    check.more_runs_can_help = true;
  }
}

void explain_job_time(Check& check, const Pooled& baseline, const Pooled& checked, double tail) {
  const JudgedChange& change = check.change.value();
  if (!change.difference.interval) {
    check.reason = "a single job has only its time";
    return;
  }
  explain_interval(check, tail);
  if (check.samples_needed) return;
  const auto width = [](const Pooled& side) {
    const Margins margins = side.margins(usual_tail);
    return std::max(margins.below.value_or(0), margins.above.value_or(0));
  };
  const auto percent = [&](double part) { return 100 * part / std::max(baseline.value(), 1.0); };
  const double of_runs = deviations_for(usual_tail) * change.noise;
  const std::string_view figure = baseline.stat() == Stat::p50 ? "median" : name_of(baseline.stat());
  if (change.difference.interval->low > change.tolerance) {
    check.reason = fmt::format(
        "the {} looks worse, but not surely enough for a gate that raises one false alarm in a thousand. "
        "More runs, or longer ones, would settle it",
        figure);
  } else if (of_runs > std::max(width(baseline), width(checked))) {
    check.reason = fmt::format(
        "runs {} differ by {:.1f}%, so {}. Give {}more recordings of the old program, each with --baseline, "
        "or a wider --tolerance",
        std::max(baseline.run_noise(), checked.run_noise()) * 2 > change.noise ? "were measured to"
                                                                               : "are taken to",
        percent(change.noise),
        baseline.runs() == 1 ? "one baseline is too few" : "these baselines are too few",
        baseline.runs() == 1 ? "two or " : "");
  } else if (width(baseline) >= width(checked)) {
    // An interval narrows with the root of the number of samples.
    const double times = std::max(2.0, std::ceil(std::pow(2 * width(baseline) / change.tolerance, 2)));
    check.reason = fmt::format(
        "the baseline's jobs vary so much that their {} is known only to ±{:.0f}%. {} would settle it",
        figure, percent(width(baseline)),
        times > 100 ? "A baseline without its stalls"
                    : fmt::format("Recordings about {:.0f} times as long", times));
    check.more_runs_can_help = change.outcome == Outcome::undecided;
  } else {
    check.reason = fmt::format(
        "the trace's jobs take up to {}, and so their {} is known only to ±{}. More runs, or a longer one, "
        "would settle it",
        format_value(checked.nth_largest(1), Unit::nanoseconds), figure,
        format_value(width(checked), Unit::nanoseconds));
  }
}

}  // namespace gpuwait
