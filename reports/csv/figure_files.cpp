#include "reports/csv/figure_files.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>

#include "analysis/waits/diagnosis.hpp"
#include "reports/csv/csv_writer.hpp"
#include "reports/job_shares.hpp"
#include "reports/labels.hpp"
#include "reports/tails.hpp"

namespace gpuwait {
namespace {

CsvWriter with_header(std::ostream& out, std::initializer_list<std::string_view> columns) {
  CsvWriter csv(out);
  for (const std::string_view column : columns) csv.text(column);
  csv.end_row();
  return csv;
}

// Within a trial: a task's step, or else the ops of one name.
using Victim = std::tuple<std::optional<TrialId>, std::optional<TaskId>, std::optional<NameId>>;

// Visits the waits that `explain` counts.
void for_each_counted_wait(const Analysis& analysis,
                           const std::function<void(const Victim&, const Op&, const Wait&)>& visit) {
  for (const Op& op : analysis.trace().ops) {
    if (!is_ranked(analysis.index(), op)) continue;
    Victim victim{analysis.index().trial_of(op), std::nullopt, op.name};
    if (op.task) victim = {std::get<0>(victim), *op.task, op.step ? std::optional(*op.step) : std::nullopt};
    for (const Wait& wait : analysis.waits().of(op)) {
      if (!is_host_gap(analysis.trace(), analysis.waits(), op, wait)) visit(victim, op, wait);
    }
  }
}

// A wait that a figure could be drawn around.
struct Highlight {
  std::string_view figure;
  std::array<std::int64_t, 4> merit;  // the greatest is drawn
  const Numbering* numbers = nullptr;
  Instance instance;
};

// For each figure, each victim's best. The timeline shows the worst wait of `explain`, or else the longest.
// The figure of blocks shows the most urgent op that queued behind recorded blocks, best one whose own are
// recorded.
void add_highlights(std::vector<Highlight>& highlights, const Numbering& numbers) {
  const Analysis& analysis = *numbers.report->analysis;
  const Trace& trace = analysis.trace();
  std::vector<bool> has_blocks(trace.ops.size());
  for (const OpBlocks& recorded : trace.blocks) has_blocks[index_of(recorded.op)] = !recorded.blocks.empty();
  const auto is_recorded = [&](const Op* op) -> bool {
    return op != nullptr && has_blocks[index_of(trace.ops.id_of(*op))];
  };

  std::map<std::pair<std::string_view, Victim>, Highlight> best;
  for_each_counted_wait(analysis, [&](const Victim& victim, const Op& op, const Wait& wait) {
    const auto offer = [&](std::string_view figure, const std::array<std::int64_t, 4>& merit) {
      Highlight& kept = best[{figure, victim}];
      if (kept.numbers == nullptr || merit > kept.merit) kept = {figure, merit, &numbers, {&op, wait}};
    };
    const std::int64_t among_worst = std::ranges::count_if(
        analysis.diagnosis().worst,
        [&](const Instance& worst) { return worst.op == &op && worst.wait.when == wait.when; });
    const std::int64_t number = numbers.of(trace.ops.id_of(op));
    offer("timeline", {among_worst, wait.when.length().count(), -number});
    if (wait.phase != Phase::queued || wait.at_head == Nanos{} || !is_recorded(wait.blocker)) return;
    const std::int64_t priority = trace.streams[op.stream].priority.value_or(0);
    offer("blocks", {-priority, is_recorded(&op) ? 1 : 0, wait.at_head.count(), number});
  });
  for (const auto& [key, highlight] : best) highlights.push_back(highlight);
}

void write_curve(CsvWriter& csv, const Numbering& numbers, const TailChart& chart, const TailCurve& curve) {
  constexpr std::int64_t steps = 600;  // finer than a figure's pixels
  for (const auto& [metric, samples] :
       {std::pair{"start_latency", &curve.start_latency}, {"response", &curve.response}}) {
    for (const auto& [latency, rank] : tail_points(*samples, steps)) {
      csv.integer(curve.point ? std::optional(numbers.of(*curve.point)) : std::nullopt);
      csv.text(chart.title).text(curve.point ? "" : curve.label).text(chart.sample).text(metric);
      csv.integer(latency).integer(rank).integer(std::ssize(*samples)).text(numbers.report->path).end_row();
    }
  }
}

}  // namespace

void write_streams_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv = with_header(out, {"stream", "label", "process_label", "trace"});
  for (const Numbering& numbers : number_reports(reports)) {
    const Trace& trace = numbers.report->trace();
    for (const Stream& stream : trace.streams) {
      csv.integer(numbers.of(trace.streams.id_of(stream))).text(stream_label(stream));
      csv.text(process_label(trace.processes[stream.process])).text(numbers.report->path).end_row();
    }
  }
}

void write_tails_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv = with_header(
      out, {"point", "chart", "curve", "sample", "metric", "latency_ns", "rank", "samples", "trace"});
  for (const Numbering& numbers : number_reports(reports)) {
    for (const TailChart& chart : tail_charts(*numbers.report)) {
      for (const TailCurve& curve : chart.curves) write_curve(csv, numbers, chart, curve);
    }
  }
}

void write_causes_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv = with_header(out, {"point", "victim", "op_id", "cause", "at_head_ns", "trace"});
  for (const Numbering& numbers : number_reports(reports)) {
    const Trace& trace = numbers.report->trace();
    std::map<std::pair<Victim, Cause>, std::pair<const Op*, Nanos>> totals;  // with the first op
    for_each_counted_wait(
        *numbers.report->analysis, [&](const Victim& victim, const Op& op, const Wait& wait) {
          if (wait.at_head > Nanos{})
            totals.try_emplace({victim, wait.cause}, &op, Nanos{}).first->second.second += wait.at_head;
        });
    for (const auto& [key, total] : totals) {
      const auto& [op, at_head] = total;
      csv.integer(numbers.point_of(std::get<0>(key.first))).text(label_of(trace, *op));
      csv.integer(numbers.of(trace.ops.id_of(*op))).text(name_of(key.second)).nanos(at_head);
      csv.text(numbers.report->path).end_row();
    }
  }
}

void write_highlights_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv =
      with_header(out, {"figure", "op_id", "cause", "start_ns", "duration_ns", "blocker_id", "trace"});
  const std::vector<Numbering> numberings = number_reports(reports);
  std::vector<Highlight> highlights;
  for (const Numbering& numbers : numberings) add_highlights(highlights, numbers);
  std::ranges::sort(highlights, std::greater{},
                    [](const Highlight& each) { return std::pair(each.figure, each.merit); });
  for (const auto& [figure, merit, numbers, instance] : highlights) {
    const auto& ops = numbers->report->trace().ops;
    const Wait& wait = instance.wait;
    csv.text(figure).integer(numbers->of(ops.id_of(*instance.op))).text(name_of(wait.cause));
    csv.time(wait.when.start).nanos(wait.when.length());
    csv.integer(wait.blocker == nullptr ? std::nullopt
                                        : std::optional(numbers->of(ops.id_of(*wait.blocker))));
    csv.text(numbers->report->path).end_row();
  }
}

void write_shares_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv = with_header(out, {"point", "chart", "job", "start_ns", "job_time_ns", "reason", "time_ns",
                                    "main_reason", "start_up", "shown", "trace"});
  for (const Numbering& numbers : number_reports(reports)) {
    for (const SetShares& set : shares_of(*numbers.report)) {
      const auto begin_row = [&]() -> CsvWriter& {
        return csv.integer(numbers.point_of(set.profile->set->trial)).text(set.title);
      };
      for (const ReasonTime& mean : set.mean) {
        begin_row()
            .text("")
            .text("")
            .nanos(set.profile->job_time)
            .text(name_of(mean.reason))
            .nanos(mean.time);
        csv.text("").text("").text("").text(numbers.report->path).end_row();
      }
      const TimedJob* shown = set.shown().job;
      for (const JobShares& each : set.jobs) {
        for (const ReasonTime& part : each.times) {
          begin_row().integer(numbers.of(each.job->id)).time(extent_of(*each.job).start);
          csv.nanos(each.job->job_time()).text(name_of(part.reason)).nanos(part.time);
          csv.text(name_of(each.main_reason())).integer(each.job->is_start_up).integer(each.job == shown);
          csv.text(numbers.report->path).end_row();
        }
      }
    }
  }
}

}  // namespace gpuwait
