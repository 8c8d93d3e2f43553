#include "scenarios/run/assembler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/plan/plan.hpp"
#include "scenarios/run/pass_records.hpp"

namespace gpuwait {
namespace {

Interval window_of(const PassLog& pass) {
  const Time opens = pass.start + pass.timing.warmup;
  if (pass.timing.rounds == 0) return {opens, opens + pass.timing.duration};
  Interval window{Time::max(), Time::min()};
  for (const ProcessLog& process : pass.processes) {
    for (const TaskLog& task : process.tasks) {
      for (const JobLog& job : task.paced.jobs) {
        if (job.measured) window = {std::min(window.start, job.release), std::max(window.end, job.seen)};
      }
    }
  }
  return window;
}

// The time that a pass's measured jobs account for. A task that keeps to a schedule takes the window for
// them. One that runs as fast as it can takes from the end of the job before the first to the end of the
// last.
Nanos span_of(Release release, const TaskLog& log, const Interval& window) {
  const std::vector<JobLog>& jobs = log.paced.jobs;
  const auto first = std::ranges::find(jobs, true, &JobLog::measured);
  if (first == jobs.end()) return release == Release::back_to_back ? Nanos{} : window.length();
  const auto last = std::find_if(first, jobs.end(), [](const JobLog& job) { return !job.measured; }) - 1;
  const Time from = first == jobs.begin() ? first->release : (first - 1)->seen;
  const bool behind = last != jobs.begin() && (last - 1)->seen > window.end;
  const bool is_saturated =
      release == Release::back_to_back || !log.paced.never_launched.empty() || log.paced.log_full;
  if (is_saturated) return last->seen - from;
  if (release == Release::rounds || !behind) return window.length();
  return std::max(window.length(), last->seen - std::max(from, window.start));
}

std::optional<std::uint32_t> partition_of(const TaskSpec& task, const ProcessSpec& process) {
  const auto found = std::ranges::find(process.partitions, task.partition, &Partition::name);
  if (found == process.partitions.end()) return std::nullopt;
  return found - process.partitions.begin();
}

std::string stream_name(const StreamSpec& stream, const TaskSpec& task, const std::string& thread) {
  if (!stream.shared_name.empty()) return stream.shared_name;
  if (task.streams.size() == 1) return thread;
  return fmt::format("{}/{}", thread, &stream - task.streams.data());
}

}  // namespace

void add_note(Trace& trace, const std::string& sentence) {
  if (std::ranges::count(trace.provenance.notes, sentence) == 0) trace.provenance.notes.push_back(sentence);
}

Assembler::Assembler(Trace& trace) : trace_(trace) {
  for (const char* name : {counter::jobs_never_launched, counter::task_logs_full, counter::ops_missing,
                           counter::ops_before_launch, counter::gaps_dropped, counter::kernels_past_deadline})
    trace.counters[name] = 0;
}

std::optional<TaskId> Assembler::find_alone(const Mix& single) const {
  for (const Alone& known : alone_) {
    if (known.task == single.tasks.front() && known.process == single.processes.front()) return known.id;
  }
  return std::nullopt;
}

void Assembler::add_alone(PointId point, const Mix& single, const TrialLog& log) {
  const TaskId id = add_trial({.point = point, .alone = true}, single, log).front().id;
  alone_.push_back({.task = single.tasks.front(), .process = single.processes.front(), .id = id});
}

TrialId Assembler::add_together(PointId point, const Mix& mix, const TrialLog& log) {
  for (const Thread& thread : add_trial({.point = point}, mix, log)) {
    trace_.tasks[thread.id].alone = find_alone(alone(mix, thread.spec));
  }
  return static_cast<TrialId>(trace_.trials.size() - 1);
}

void Assembler::add_clock(const PassLog& pass) {
  readings_.insert(readings_.end(), {pass.before.reading, pass.after.reading});
  const ClockMap whole(readings_);
  trace_.devices[DeviceId{}].clock = {
      .tick = pass.before.tick, .error = whole.error(), .drift_ppm = whole.drift_ppm()};
}

std::vector<Assembler::Thread> Assembler::add_threads(TrialId trial, const Mix& mix, const PassLog& pass) {
  std::vector<Thread> threads;
  auto log = pass.processes.begin();
  for (const ProcessSpec& spec : mix.processes) {
    for (int process_copy = 0; process_copy < spec.copies; ++process_copy, ++log) {
      const ProcessId process = trace_.processes.add(
          {.name = copy_name(spec.name, process_copy, spec.copies), .pid = log->pid, .mps = spec.setup.mps});
      std::map<std::pair<std::uint32_t, std::string>, StreamId> shared;
      for (const TaskLog& task_log : log->tasks) {
        const TaskSpec& task = mix.tasks.at(task_log.task);
        const int copies = task.copies * spec.copies;
        const std::uint32_t copy = (process_copy * task.copies) + task_log.copy;
        Thread& thread = threads.emplace_back(
            Thread{.id = trace_.tasks.add({.trial = trial,
                                           .process = process,
                                           .name = task.name,
                                           .copy = copies > 1 ? std::optional(copy) : std::nullopt,
                                           .release = task.release.kind}),
                   .spec = task_log.task});
        for (const StreamSpec& stream : task.streams) {
          const std::pair key(task_log.context, stream.shared_name);
          if (stream.shared_name.empty() || !shared.contains(key)) {
            shared[key] = trace_.streams.add(
                {.process = process,
                 .context = task_log.context,
                 .name = stream_name(stream, task, copy_name(task.name, static_cast<int>(copy), copies)),
                 .priority = task_log.priorities.at(thread.streams.size()),
                 .kind = stream.kind,
                 .partition = partition_of(task, spec),
                 .partition_sms = task_log.partition_sms});
          }
          thread.streams.push_back(shared[key]);
        }
      }
    }
  }
  return threads;
}

std::vector<std::optional<JobId>> Assembler::add_jobs(TaskId task, const TaskLog& log, const PassLog& pass,
                                                      const Interval& window) {
  std::vector<std::optional<JobId>> ids;
  ids.reserve(log.paced.jobs.size());
  for (const JobLog& job : log.paced.jobs) {
    ids.emplace_back();
    if (!job.measured) continue;
    ids.back() =
        trace_.jobs.add({.task = task, .release = job.release, .seen = job.seen, .cpu_time = job.cpu_time});
  }
  for (const Time release : log.paced.never_launched) trace_.jobs.add({.task = task, .release = release});
  trace_.counters[counter::jobs_never_launched] += std::ssize(log.paced.never_launched);
  trace_.counters[counter::task_logs_full] += log.paced.log_full ? 1 : 0;

  Task& row = trace_.tasks[task];
  row.span += span_of(row.release, log, window);
  if (trace_.trials[row.trial].alone) return ids;
  if (std::ranges::none_of(log.paced.jobs, &JobLog::measured) && log.paced.never_launched.empty()) {
    add_note(
        trace_,
        fmt::format("At some point {} released no job in the measured time: its period is longer than the "
                    "duration, or a warm-up job was held up throughout.",
                    row.name));
  } else if (log.paced.outlasted && (pass.processes.size() > 1 || pass.processes.front().tasks.size() > 1)) {
    row.outlasted = true;
    add_note(
        trace_,
        fmt::format("At some point a job of {} was still unfinished when the other tasks had to stop, so its "
                    "longest latencies are lower bounds.",
                    row.name));
  }
  return ids;
}

std::vector<Assembler::Thread> Assembler::add_trial(const Trial& trial, const Mix& mix, const TrialLog& log) {
  const TrialId id = trace_.trials.add(trial);
  std::vector<Thread> threads = add_threads(id, mix, log.front());
  for (const PassLog& pass : log) {
    add_clock(pass);
    const Interval window = window_of(pass);
    trace_.trials[id].windows.push_back(window);
    const ClockMap gpu_clock({pass.before.reading, pass.after.reading});
    auto thread = threads.begin();
    for (const ProcessLog& process : pass.processes) {
      for (const std::string& sentence : process.notes) add_note(trace_, sentence);
      std::vector<ThreadPass> passes;
      for (const TaskLog& task : process.tasks) {
        passes.push_back({.spec = mix.tasks.at(task.task),
                          .log = task,
                          .id = thread->id,
                          .streams = thread->streams,
                          .jobs = add_jobs(thread->id, task, pass, window),
                          .gpu_clock = gpu_clock});
        ++thread;
      }
      add_pass(trace_, process.activity, passes);
    }
  }
  return threads;
}

}  // namespace gpuwait
