#include "reports/summary/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <tuple>

#include "reports/answer/answer.hpp"
#include "reports/document/short_name.hpp"
#include "reports/document/wording.hpp"

namespace gpuwait {
namespace {

// Greater is more urgent. Among equal priorities, a task with a schedule is the one that somebody waits for.
struct Urgency {
  std::int64_t priority = std::numeric_limits<std::int64_t>::min();
  bool scheduled = false;

  auto operator<=>(const Urgency&) const = default;
};

std::map<std::string, Urgency> urgency_of_tasks(const Trace& trace) {
  std::vector<Urgency> by_task(trace.tasks.size());
  for (const Op& op : trace.ops) {
    if (!op.task) continue;
    std::int64_t& priority = by_task[index_of(*op.task)].priority;
    priority = std::max(priority, -std::int64_t{trace.streams[op.stream].priority.value_or(0)});
  }
  std::map<std::string, Urgency> by_name;
  for (const Task& task : trace.tasks) {
    Urgency& urgency = by_name[task.name];
    urgency.priority = std::max(urgency.priority, by_task[index_of(trace.tasks.id_of(task))].priority);
    urgency.scheduled = urgency.scheduled || task.release != Release::back_to_back;
  }
  return by_name;
}

// The p99 of the most urgent task, or of any kernel, where it is worst.
std::optional<SummaryRow> worst_row(const Report& report, Metric metric) {
  const Trace& trace = report.trace();
  std::map<std::string, Urgency> urgency = urgency_of_tasks(trace);
  const auto rank = [&](const SummaryRow& row) {
    const bool together = !row.owner.trial || !trace.trials[*row.owner.trial].alone;
    const bool pooled = row.owner.range && !row.owner.process;
    return std::tuple(together, pooled, urgency[row.owner.task.value_or("")], row.estimate.value);
  };
  std::optional<SummaryRow> worst;
  for_each_row(*report.analysis, [&](const SummaryRow& row) {
    if (row.metric != metric || row.stat != Stat::p99 || row.owner.step) return;
    if (row.owner.range.has_value() == report.summary().ranges.empty()) return;
    if (!worst || rank(*worst) < rank(row)) worst = row;
  });
  return worst;
}

struct Lead {
  Metric metric;
  std::string_view verb;
  std::string_view purpose;
};

constexpr Lead waited_to_start{Metric::start_latency, "waited", "to start"};
constexpr Lead took_to_complete{Metric::completion, "took", "to complete"};
// In a recorded program a deep queue is no problem, so only the wait at its head counts.
constexpr Lead waited_at_head{Metric::head_latency, "waited", "at the head of its stream"};
constexpr Lead responded{Metric::response, "took", "to the end of its GPU work"};
constexpr Lead lasted{Metric::duration, "took", "from start to end"};

std::string sentence(const Report& report, const Lead& lead, const SummaryRow& row) {
  const RowOwner& owner = row.owner;
  const Reading reading = reading_of(row);
  std::string where = PointLabels(report.trace()).at(owner.trial);
  if (!where.empty()) where = (report.trace().points.size() > 1 ? ", at its worst" : ",") + where;
  return fmt::format("{} {} {}{} {} at p99 ({}; {}){}.",
                     owner.task.value_or(owner.range.value_or(short_name(owner.kernel.value_or("")))),
                     lead.verb, reading.lower_bound ? "at least " : "",
                     format_measured(row.estimate.value, reading), lead.purpose, interval_phrase(reading),
                     counted(row.samples, owner.kernel ? "op" : "job"), where);
}

}  // namespace

std::string headline_of(const Report& report) {
  if (!report.summary().answers.empty()) return report.summary().answers.front();
  for (const JobSet& set : report.analysis->jobs()) {
    if (set.trial) continue;
    if (std::string text = job_time_sentence(report, set); !text.empty()) return text;
  }
  std::array leads{waited_to_start, took_to_complete};
  if (report.trace().trials.empty()) leads = {waited_at_head, lasted};
  if (!report.summary().ranges.empty()) leads = {responded, took_to_complete};
  for (const Lead& lead : leads) {
    if (const std::optional<SummaryRow> row = worst_row(report, lead.metric))
      return sentence(report, lead, *row);
  }
  return "Nothing was measured: the trace holds no finished work.";
}

}  // namespace gpuwait
