#include <fmt/format.h>

#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"
#include "reports/explain/remedies.hpp"
#include "reports/gate/gate_report.hpp"
#include "reports/gate/job_wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// A lesser cause is named too if it grew by this share of what the first did.
constexpr double worth_naming = 0.33;

std::string part_phrase(const CausePart& part) {
  if (part.cause == own_work) return "its own work on the GPU";
  if (part.cause == uncovered) return "time in which none of its ops was due or running";
  return cause_phrase(*part.analysis, part.example);
}

}  // namespace

std::string jobs_name(const Selector& selector) {
  if (selector.source == JobSet::Source::period) return "an iteration";
  return selector.source == JobSet::Source::whole_trace ? "the whole trace" : selector.text;
}

std::string figure_phrase(const Criterion& criterion, Names names) {
  std::string whose;
  if (criterion.selector) {
    const auto& [kind, text, source] = *criterion.selector;
    whose = criterion.selector->is_of_jobs() ? "range " + text : "kernel " + text;
    if (kind == Selector::Kind::jobs) whose = text;
    if (kind == Selector::Kind::name) whose = names == Names::whole ? text : short_name(text);
  }
  const std::string point = label_of(Point{criterion.point});
  return joined(std::vector{whose, measure_phrase(criterion.measure), point.empty() ? "" : "at " + point},
                " ");
}

std::string paths_phrase(const std::vector<std::string>& paths) {
  if (paths.size() <= 3) return joined(paths, ", ");
  return fmt::format("{}, {} and {} more", paths[0], paths[1], paths.size() - 2);
}

std::string metric_phrase(const Criterion& criterion) {
  Criterion any = criterion;
  std::get<MetricMeasure>(any.measure).stat = Stat::value;
  return figure_phrase(any);
}

std::string bound_phrase(const Criterion& criterion) {
  if (!criterion.is_budget()) return "against the baseline";
  return limits_phrase({criterion.measure, {}, criterion.min, criterion.max});
}

std::string time_text(double nanoseconds) { return format_value(nanoseconds, Unit::nanoseconds); }

std::string signed_time(double nanoseconds) {
  return (nanoseconds >= 0.5 ? "+" : "") + time_text(nanoseconds);
}

std::string change_cell(const JudgedChange& change) {
  return (change.difference.value >= 0.5 ? "+" : "") + reading_cell({change.difference, Unit::nanoseconds});
}

std::string evidence_sentence(const Check& check) {
  std::vector<std::string> parts;
  if (check.stalls && check.stalls->count > 0)
    return joined(std::vector{stalls_phrase(check), check.reason}, "; ") + '.';
  if (check.change) {
    parts.push_back(fmt::format("went from {} to {}, a change of {} where {} is tolerated",
                                time_text(check.baseline->estimate.value),
                                time_text(check.measured->estimate.value), change_cell(*check.change),
                                time_text(check.change->tolerance)));
  } else if (check.measured && check.criterion.is_budget()) {
    parts.push_back(
        fmt::format("is {} and must be {}", reading_cell(*check.measured), bound_phrase(check.criterion)));
  }
  parts.push_back(check.reason);
  return with_full_stop(figure_phrase(check.criterion) + (parts.size() == 1 ? ": " : " ") +
                        joined(parts, "; "));
}

std::vector<std::string> blame_sentences(const Check& check) {
  if (!check.reasons.empty() || check.criterion.compares_periods()) return reason_sentences(check);
  std::vector<std::string> sentences;
  for (const CausePart& part : check.causes) {
    if (part.growth() <= 0 || part.growth() < worth_naming * check.causes.front().growth()) break;
    sentences.push_back(
        check.criterion.is_budget()
            ? fmt::format("{} of that is {}: {}.", time_text(part.after), part.cause, part_phrase(part))
            : fmt::format("{} grew by {}, to {}: {}.", part.cause, time_text(part.growth()),
                          time_text(part.after), part_phrase(part)));
  }
  if (sentences.empty() || check.causes.front().analysis == nullptr) return sentences;
  const std::string remedy = remedy_for(*check.causes.front().analysis, check.causes.front().example);
  if (!remedy.empty()) sentences.push_back("Try: " + remedy + '.');
  return sentences;
}

}  // namespace gpuwait
