#include "trace/store/delta.hpp"
#include "trace/store/row_reader.hpp"
#include "trace/store/row_writer.hpp"
#include "trace/store/tables.hpp"

namespace gpuwait::file {
namespace {

void write_trials(const SQLite::Database& database, const Trace& trace) {
  RowWriter points(database, "points");
  RowWriter parameters(database, "parameters");
  for (const Point& point : trace.points) {
    const PointId id = trace.points.id_of(point);
    points.add(id, point.skipped);
    for (const Parameter& parameter : point.parameters) parameters.add(id, parameter.name, parameter.value);
  }

  RowWriter trials(database, "trials");
  RowWriter windows(database, "windows");
  for (const Trial& trial : trace.trials) {
    const TrialId id = trace.trials.id_of(trial);
    trials.add(id, trial.point, trial.alone);
    for (const Interval& window : trial.windows) windows.add(id, window);
  }

  RowWriter tasks(database, "tasks");
  for (const Task& task : trace.tasks) {
    tasks.add(trace.tasks.id_of(task), task.trial, task.process, task.name, task.copy, task.release,
              task.span, task.alone, task.outlasted);
  }
}

void read_trials(const SQLite::Database& database, Trace& trace) {
  for (RowReader row(database, "points"); row.next();) row.read(row.added_to(trace.points).skipped);
  for (RowReader row(database, "parameters"); row.next();) {
    Parameter& parameter = row.named_in(trace.points).parameters.emplace_back();
    row.read(parameter.name, parameter.value);
  }
  for (RowReader row(database, "trials"); row.next();) {
    Trial& trial = row.added_to(trace.trials);
    row.read(trial.point, trial.alone);
  }
  for (RowReader row(database, "windows"); row.next();) {
    row.read(row.named_in(trace.trials).windows.emplace_back());
  }
  for (RowReader row(database, "tasks"); row.next();) {
    Task& task = row.added_to(trace.tasks);
    row.read(task.trial, task.process, task.name, task.copy, task.release, task.span, task.alone);
    row.read_since(2, task.outlasted);
  }
}

}  // namespace

void write_jobs(const SQLite::Database& database, const Trace& trace) {
  write_trials(database, trace);

  RowWriter jobs(database, "packed_jobs");
  Time last_release;
  for (const Job& job : trace.jobs) {
    const auto completion = job.seen ? std::optional(*job.seen - job.release) : std::nullopt;
    jobs.add(job.task, job.release - last_release, completion, job.cpu_time, job.whole);
    last_release = job.release;
  }

  RowWriter host_steps(database, "host_steps");
  for (const HostStep& step : trace.host_steps)
    host_steps.add(step.job, step.step, step.call, step.creates_context);
}

void read_jobs(const SQLite::Database& database, Trace& trace) {
  read_trials(database, trace);

  Time last_release;
  for (RowReader row(database, "packed_jobs"); row.next();) {
    row.expect_position(trace.jobs.size());
    Job job;
    Nanos release_delta{};
    std::optional<Nanos> completion;
    row.read(job.task, release_delta, completion, job.cpu_time, job.whole);
    job.release = last_release = after(last_release, release_delta);
    if (completion) job.seen = after(job.release, *completion);
    trace.jobs.add(job);
  }

  for (RowReader row(database, "host_steps"); row.next();) {
    HostStep& step = trace.host_steps.emplace_back();
    row.read(step.job, step.step, step.call);
    row.read_since(2, step.creates_context);
  }
}

}  // namespace gpuwait::file
