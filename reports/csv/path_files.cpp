#include "reports/csv/path_files.hpp"

#include "analysis/path/bottlenecks.hpp"
#include "analysis/path/job_graph.hpp"
#include "reports/answer/bottleneck_wording.hpp"
#include "reports/csv/csv_writer.hpp"

namespace gpuwait {
namespace {

// Both files begin with these columns.
void write_set_header(CsvWriter& csv, std::initializer_list<std::string_view> more) {
  csv.text("point").text("task").text("range").text("trace");
  for (const std::string_view column : more) csv.text(column);
  csv.end_row();
}

CsvWriter& write_set(CsvWriter& csv, const Numbering& numbers, const JobSet& set) {
  return csv.integer(numbers.point_of(set.trial))
      .text(set.trial ? set.name : "")
      .text(set.trial ? "" : set.name)
      .text(numbers.report->path);
}

std::string_view name_or_empty(std::optional<Cause> cause) { return cause ? name_of(*cause) : ""; }

}  // namespace

void write_path_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_set_header(csv, {"job", "process", "rank", "start_ns", "duration_ns", "reason", "cause", "op_id",
                         "where", "start_up"});
  for (const Numbering& numbers : number_reports(reports)) {
    const Analysis& analysis = *numbers.report->analysis;
    const Trace& trace = analysis.trace();
    for (const JobSet& set : analysis.jobs()) {
      for_each_job_graph(analysis, set, [&](const TimedJob& job, const JobGraph& graph) {
        for (const Segment& segment : path_of(job, graph)) {
          write_set(csv, numbers, set)
              .integer(numbers.of(job.id))
              .text(trace.processes[job.thread.process].name)
              .integer(analysis.collectives().rank_of(trace.processes[job.thread.process]))
              .time(segment.when.start)
              .nanos(segment.when.length())
              .text(name_of(segment.reason))
              .text(name_or_empty(segment.cause))
              .integer(segment.op == nullptr ? std::nullopt
                                             : std::optional(numbers.of(trace.ops.id_of(*segment.op))))
              .text(place_text(trace, place_of(analysis, job.thread, segment), true))
              .integer(job.is_start_up)
              .end_row();
        }
      });
    }
  }
}

void write_bottlenecks_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_set_header(csv, {"order", "reason", "cause", "where", "rank", "time_ns", "gain_ns", "job_time_ns",
                         "jobs", "jobs_affected", "remedy", "untraced_ns"});
  for (const Numbering& numbers : number_reports(reports)) {
    for (const PathProfile& profile : numbers.report->analysis->paths()) {
      for (std::int64_t order = 1; const Bottleneck& each : profile.bottlenecks) {
        write_set(csv, numbers, *profile.set)
            .integer(order++)
            .text(name_of(each.reason))
            .text(name_or_empty(each.cause))
            .text(place_text(numbers.report->trace(), each.place, true))
            .integer(each.late_rank())
            .nanos(each.time)
            .nanos(each.gain)
            .nanos(profile.job_time)
            .integer(profile.jobs)
            .integer(each.jobs)
            .text(remedy_of(*numbers.report->analysis, profile, each))
            .nanos(profile.untraced)
            .end_row();
      }
    }
  }
}

}  // namespace gpuwait
