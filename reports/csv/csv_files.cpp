#include "reports/csv/csv_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/metrics/job_times.hpp"
#include "analysis/trace_index.hpp"
#include "reports/csv/columns.hpp"
#include "reports/csv/csv_writer.hpp"

namespace gpuwait {
namespace {

// A column for every parameter of any trace.
class ParameterColumns {
 public:
  explicit ParameterColumns(std::span<const Report> reports) {
    for (const Report& report : reports) {
      for (const Point& point : report.trace().points) {
        for (const Parameter& parameter : point.parameters) {
          if (std::ranges::count(names_, parameter.name) == 0) names_.push_back(parameter.name);
        }
      }
    }
  }

  // A trace may be older than a column that now has its parameter's name.
  void write_header(CsvWriter& csv) const {
    for (const std::string& name : names_) csv.text(is_csv_column(name) ? "param_" + name : name);
  }

  void write_values(CsvWriter& csv, const Trace& trace, std::optional<TrialId> trial) const {
    std::span<const Parameter> parameters;
    if (trial) parameters = trace.points[trace.trials[*trial].point].parameters;
    for (const std::string& name : names_) {
      const auto found = std::ranges::find(parameters, name, &Parameter::name);
      csv.text_or_number(found == parameters.end() ? "" : found->value);
    }
  }

 private:
  std::vector<std::string> names_;
};

void write_header(CsvWriter& csv, std::span<const std::string_view> names,
                  const ParameterColumns& parameters = ParameterColumns({})) {
  for (const std::string_view name : names) csv.text(name);
  parameters.write_header(csv);
  csv.end_row();
}

// `get` of the value, if there is one.
template <class Optional, class Get>
auto if_known(const Optional& value, const Get& get) -> std::optional<decltype(get(*value))> {
  if (!value) return std::nullopt;
  return get(*value);
}

std::string_view name_of(OpKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"kernel", "copy", "memset", "graph"});
  return names.at(index_of(kind));
}

void write_op(CsvWriter& csv, const Numbering& numbers, const TraceIndex& index, const Op& op,
              Maybe<JobId> job) {
  const Trace& trace = index.trace();
  const Stream& stream = trace.streams[op.stream];
  const Process& process = trace.processes[stream.process];
  const std::optional<TrialId> trial = index.trial_of(op);
  const std::optional<TaskId> task = index.task_of(op);
  csv.integer(numbers.of(trace.ops.id_of(op)))
      .integer(numbers.point_of(trial))
      .text(process.name)
      .integer(trace.devices[stream.device].ordinal)
      .integer(numbers.of(op.stream))
      .integer(stream.priority)
      .text(name_of(op.kind))
      .text(trace.names[op.name])
      .text(if_known(task, [&](TaskId id) -> std::string_view { return trace.tasks[id].name; }))
      .integer(if_known(job, [&](JobId id) { return numbers.of(id); }))
      .time(if_known(op.launch, [](const Interval& call) { return call.start; }))
      .time(op.ran.start)
      .time(op.ran.end)
      .nanos(index.executing(op))
      .integer(numbers.is_alone(trial))
      .integer(task ? trace.tasks[*task].copy : std::nullopt)
      .text(if_known(op.step, [&](NameId id) -> std::string_view { return trace.names[id]; }))
      .text(stream.name)
      .integer(process.pid)
      .integer(op.bytes)
      .time(if_known(op.launch, [](const Interval& call) { return call.end; }))
      .time(if_known(op.probe, [](const Probe& probe) { return probe.ran.start; }))
      .time(if_known(op.probe, [](const Probe& probe) { return probe.ran.end; }))
      .time(if_known(op.probe, [](const Probe& probe) { return probe.last_placed; }))
      .text(numbers.report->path)
      .integer(op.correlation)
      .integer(if_known(index.executing(op), [&](Nanos executing) -> std::int64_t {
        return executing < op.ran.length() && !op.probe && trace.turns.empty() ? 1 : 0;
      }));
}

// A range's job has no trial.
void write_job(CsvWriter& csv, const Numbering& numbers, const Task& task, JobId job, Time release,
               const JobTimes& times) {
  const Trace& trace = numbers.report->trace();
  const std::optional<TrialId> trial = trace.jobs.has(job) ? std::optional(task.trial) : std::nullopt;
  csv.integer(numbers.point_of(trial))
      .integer(numbers.is_alone(trial))
      .text(task.name)
      .integer(numbers.of(job))
      .time(release)
      .time(times.start)
      .time(times.end)
      .nanos(times.start_latency)
      .nanos(times.response)
      .text(trace.processes[task.process].name)
      .integer(task.copy)
      .nanos(times.release_lag)
      .nanos(times.launch_latency)
      .nanos(times.completion)
      .nanos(times.cpu_time)
      .text(numbers.report->path);
}

void write_quantity(CsvWriter& csv, std::optional<double> value, Unit unit) {
  if (value && (unit == Unit::nanoseconds || unit == Unit::bytes)) {
    csv.integer(std::llround(*value));
  } else {
    csv.real(value);
  }
}

void write_summary_row(CsvWriter& csv, const Numbering& numbers, const SummaryRow& row) {
  const Trace& trace = numbers.report->trace();
  const RowOwner& owner = row.owner;
  const MetricInfo& metric = info(row.metric);
  const ConfidenceInterval interval = row.estimate.interval.value_or(ConfidenceInterval{});
  csv.integer(numbers.point_of(owner.trial))
      .integer(numbers.is_alone(owner.trial))
      .integer(if_known(owner.device, [&](DeviceId id) { return trace.devices[id].ordinal; }))
      .text(
          if_known(owner.process, [&](ProcessId id) -> std::string_view { return trace.processes[id].name; }))
      .text(owner.task)
      .text(owner.kernel)
      .text(owner.range)
      .text(metric.name)
      .text(name_of(row.stat));
  write_quantity(csv, row.estimate.value, metric.unit);
  csv.text(name_of(metric.unit));
  write_quantity(csv, interval.low, metric.unit);
  write_quantity(csv, interval.high, metric.unit);
  csv.integer(row.samples)
      .integer(owner.copy)
      .text(owner.step)
      .integer(owner.task ? std::optional<std::int64_t>(owner.overloaded) : std::nullopt)
      .text(numbers.report->path);
}

}  // namespace

void write_ops_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_header(csv, columns::ops);
  for (const Numbering& numbers : number_reports(reports)) {
    const TraceIndex& index = numbers.report->analysis->index();
    // Of several ranges that hold an op, the last that was named.
    std::vector<Maybe<JobId>> jobs(index.trace().ops.size());
    for (const JobSet& set : numbers.report->analysis->jobs()) {
      for (const TimedJob& job : set.jobs) {
        for (const Op* op : job.whole ? job.ops : std::span<const Op* const>())
          jobs[index_of(index.trace().ops.id_of(*op))] = job.id;
      }
    }
    for (const Op& op : index.trace().ops) {
      write_op(csv, numbers, index, op, op.job ? op.job : jobs[index_of(index.trace().ops.id_of(op))]);
      csv.end_row();
    }
  }
}

void write_jobs_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  const ParameterColumns parameters(reports);
  write_header(csv, columns::jobs, parameters);
  for (const Numbering& numbers : number_reports(reports)) {
    const Trace& trace = numbers.report->trace();
    const TraceIndex& index = numbers.report->analysis->index();
    for (const Job& job : trace.jobs) {
      const JobId id = trace.jobs.id_of(job);
      write_job(csv, numbers, trace.tasks[job.task], id, job.release, times_of(job, index.ops_of(id)));
      parameters.write_values(csv, trace, trace.tasks[job.task].trial);
      csv.end_row();
    }
    for (const RangeLatency& range : numbers.report->summary().ranges) {
      for (const RangeSample& job : range.jobs) {
        write_job(csv, numbers, {.process = job.process, .name = range.name}, job.id, job.release, job.times);
        parameters.write_values(csv, trace, std::nullopt);
        csv.end_row();
      }
    }
  }
}

void write_summary_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  const ParameterColumns parameters(reports);
  write_header(csv, columns::summary, parameters);
  for (const Numbering& numbers : number_reports(reports)) {
    for_each_row(*numbers.report->analysis, [&](const SummaryRow& row) {
      write_summary_row(csv, numbers, row);
      parameters.write_values(csv, numbers.report->trace(), row.owner.trial);
      csv.end_row();
    });
  }
}

void write_blocks_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_header(csv, columns::blocks);
  for (const Numbering& numbers : number_reports(reports)) {
    for (const OpBlocks& of_op : numbers.report->trace().blocks) {
      std::int64_t number = 0;
      for (const Block& block : of_op.blocks) {
        csv.integer(numbers.of(of_op.op)).integer(number++).integer(block.sm);
        csv.time(block.ran.start).time(block.ran.end).text(numbers.report->path).end_row();
      }
    }
  }
}

void write_slices_csv(std::ostream& out, std::span<const Report> reports) {
  CsvWriter csv(out);
  write_header(csv, columns::slices);
  for (const Numbering& numbers : number_reports(reports)) {
    const Trace& trace = numbers.report->trace();
    for (const Slicing& slicing : numbers.report->summary().slicings) {
      for (const Slice& slice : slicing.slices) {
        const Process& process = trace.processes[slice.process];
        csv.integer(numbers.point_of(slicing.trial))
            .text(process.name)
            .integer(trace.devices[slicing.device].ordinal)
            .time(slice.turn.start)
            .time(slice.turn.end)
            .text(slicing.from_probes ? "probes" : "context_switches")
            .integer(numbers.is_alone(slicing.trial))
            .integer(process.pid)
            .integer(slice.context)
            .text(numbers.report->path)
            .end_row();
      }
    }
  }
}

}  // namespace gpuwait
