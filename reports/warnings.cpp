#include "reports/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "reports/answer/rank_wording.hpp"
#include "reports/document/wording.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

using Warnings = std::vector<std::string>;

void add_partial(Warnings& warnings, const Trace& trace) {
  std::set<PointId> reached;
  for (const Trial& trial : trace.trials) {
    if (!trial.alone) reached.insert(trial.point);
  }
  const std::int64_t missing = std::ranges::count_if(trace.points, [&](const Point& point) {
    return !point.skipped && !reached.contains(trace.points.id_of(point));
  });
  if (!trace.provenance.partial && missing == 0) return;
  std::string text = "PARTIAL: " + with_full_stop(trace.provenance.partial.value_or("the run was cut short"));
  if (missing > 0) {
    text += fmt::format(" {} of {} {} not reached.", format_count(missing),
                        counted(std::ssize(trace.points), "point"), missing == 1 ? "was" : "were");
  }
  warnings.push_back(text);
}

void add_skipped(Warnings& warnings, const Trace& trace, const PointLabels& labels) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const Point& point : trace.points) {
    if (point.skipped) by_reason[*point.skipped].push_back(labels.label(trace.points.id_of(point)));
  }
  for (const auto& [reason, points] : by_reason) {
    const std::string which = joined(points, "; ");
    warnings.push_back(
        fmt::format("SKIPPED: {}{}{}", which, which.empty() ? "" : ": ", with_full_stop(reason)));
  }
}

void add_overloads(Warnings& warnings, const Report& report, const PointLabels& labels) {
  std::map<std::pair<TrialId, std::string>, Overload> pooled;
  for (const Overload& overload : report.outline().overloads) {
    const Task& task = report.trace().tasks[overload.task];
    Overload& all = pooled[{task.trial, task.name}];
    all.backlog = std::max(all.backlog, overload.backlog);
    all.never_launched += overload.never_launched;
  }
  for (const auto& [key, all] : pooled) {
    const std::string unlaunched = all.never_launched == 0 ? ""
                                                           : fmt::format(", and it never launched {}",
                                                                         counted(all.never_launched, "job"));
    warnings.push_back(fmt::format(
        "OVERLOADED: {} could not keep up{}: its backlog reached {}{}. Its latencies are lower bounds; "
        "release it less often or give it less work.",
        key.second, labels.at(key.first), counted(all.backlog, "job"), unlaunched));
  }
}

void add_sharing(Warnings& warnings, const Outline& outline, const PointLabels& labels) {
  for (const Interference& found : outline.interference) {
    warnings.push_back(
        fmt::format("WARNING: something outside the run is probably using the GPU{}: kernels were off it for "
                    "{} of {}, in {} "
                    "in which nothing in the trace executed. `gpuwait doctor` looks for other users.",
                    labels.at(found.trial), format_time(found.lost), format_time(found.measured),
                    counted(found.stretches, "long stretch")));
  }
  for (const Slicing& slicing : outline.slicings) {
    if (slicing.overlap == Nanos{}) continue;
    warnings.push_back(fmt::format(
        "WARNING: contexts that should take turns executed at the same time for {}{}, so their turns "
        "are no time slices. Are they clients of an MPS server that the run did not start?",
        format_time(slicing.overlap), labels.at(slicing.trial)));
  }
}

void add_ranges(Warnings& warnings, const Outline& outline, Notes notes) {
  for (const RangeLatency& range : outline.ranges) {
    if (range.overlapping > 0) {
      warnings.push_back(fmt::format(
          "WARNING: {} of {} overlap on their thread, so their GPU work cannot be told apart. "
          "They have only a completion, and are in no other figure; the longest took {}.",
          counted(range.overlapping, "range"), range.name, format_time(range.longest_overlapping)));
    }
    if (range.detected || notes == Notes::left_out) continue;
    if (range.ops_of_other_threads > 0) {
      warnings.push_back(fmt::format(
          "NOTE: while {} was open, unrelated threads launched {}, which count in none of its jobs.",
          range.name, counted(range.ops_of_other_threads, "op")));
    }
    if (range.closes_early) {
      warnings.push_back(fmt::format(
          "NOTE: {} closes before its GPU work ends, so it has a response but no completion.", range.name));
    }
  }
}

void add_estimates(Warnings& warnings, const SliceEstimates& estimates) {
  if (!estimates.gaps.empty()) {
    warnings.emplace_back(
        "NOTE: Contexts took turns on a GPU, and the trace does not say when. So executing time, concurrency "
        "and serialization are estimates: contexts that ran at the same time are given equal shares, "
        "switches included.");
  }
  if (!estimates.mps_clients.empty()) {
    warnings.emplace_back(
        "NOTE: Kernels of different processes follow each other faster than a GPU can switch, so they are "
        "taken to be clients of MPS.");
  }
}

}  // namespace

std::vector<std::string> warnings_of(const Report& report, Notes notes) {
  const Trace& trace = report.trace();
  const PointLabels labels(trace);
  Warnings warnings;
  add_partial(warnings, trace);
  add_skipped(warnings, trace, labels);
  add_overloads(warnings, report, labels);
  add_sharing(warnings, report.outline(), labels);
  std::ranges::move(rank_warnings(*report.analysis), std::back_inserter(warnings));
  add_ranges(warnings, report.outline(), notes);
  for (const auto& [name, count] : trace.counters) {
    // Copies of no bytes and the edges of a window leave these. What was really lost is in kernels_lost.
    if (name == counter::launches_without_op) continue;
    // Reading a running program always tears a few.
    if (name == counter::samples_torn && count <= 100 + std::ssize(trace.samples) / 10) continue;
    if (count != 0)
      warnings.push_back(
          fmt::format("WARNING: {} = {}: {}.", name, format_count(count), describe_counter(name)));
  }
  add_estimates(warnings, report.analysis->index().estimates());
  // A scenario's notes are about its run, and a program's about its source.
  if (notes == Notes::left_out && trace.trials.empty()) return warnings;
  for (const std::string& note : trace.provenance.notes) warnings.push_back("NOTE: " + note);

  return warnings;
}

}  // namespace gpuwait
