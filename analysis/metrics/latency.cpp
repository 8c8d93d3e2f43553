#include "analysis/metrics/latency.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "analysis/metrics/job_times.hpp"

namespace gpuwait {
namespace {

// The samples of one owner's distributions.
class Samples {
 public:
  void add(Metric metric, std::optional<Nanos> sample) {
    if (sample) by_metric_[index_of(metric)].push_back(*sample);
  }

  void add_latencies(const JobTimes& times) {
    add(Metric::start_latency, times.start_latency);
    add(Metric::release_lag, times.release_lag);
    add(Metric::launch_latency, times.launch_latency);
    add(Metric::response, times.response);
  }

  // Unless `whole`, an op's predecessor in the stream may be missing.
  void add_ops(const TraceIndex& index, std::span<const Op* const> ops, bool whole) {
    calls_.clear();
    for (const Op* op : ops) {
      if (whole) add(Metric::head_latency, index.head_latency(*op));
      add(Metric::duration, op->ran.length());
      add(Metric::executing, index.executing(*op));
      if (op->launch) calls_.push_back(*op->launch);
    }
    // The nodes of a graph share one launch call.
    std::ranges::sort(calls_);
    calls_.erase(std::ranges::unique(calls_).begin(), calls_.end());
    for (const Interval& call : calls_) add(Metric::call_time, call.length());
  }

  // Ops in no job: each is released when its launch call starts.
  void add_launches(const TraceIndex& index, std::span<const Op* const> ops) {
    add_ops(index, ops, true);
    for (const Op* op : ops) {
      if (!op->launch) continue;
      const Nanos latency = op->ran.start - op->launch->start;
      add_latencies(
          {.start_latency = latency, .launch_latency = latency, .response = op->ran.end - op->launch->start});
    }
  }

  [[nodiscard]] const std::vector<Nanos>& of(Metric metric) const { return by_metric_[index_of(metric)]; }

  void move_to(std::vector<SummaryRow>& rows, const RowOwner& owner) {
    // The ops whose executing time is unknown are no fair draw, so the others do not stand for them.
    if (of(Metric::executing).size() != of(Metric::duration).size())
      by_metric_[index_of(Metric::executing)].clear();
    for (const MetricInfo& each : all_metrics()) {
      append_distribution(rows, owner, each.metric, std::move(by_metric_[index_of(each.metric)]));
    }
  }

 private:
  std::vector<std::vector<Nanos>> by_metric_{all_metrics().size()};
  std::vector<Interval> calls_;
};

// Values in the order in which their names first came.
template <class Value>
class ByName {
 public:
  Value& operator[](std::string_view name) {
    const auto [found, added] = positions_.try_emplace(name, entries_.size());
    if (added) entries_.emplace_back(name, Value{});
    return entries_[found->second].second;
  }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::map<std::string_view, std::size_t> positions_;
  std::vector<std::pair<std::string_view, Value>> entries_;
};

// The task's ops that were launched in its trial's windows.
std::vector<const Op*> launches_of(const TraceIndex& index, TaskId task) {
  std::vector<const Op*> ops;
  for (const DeviceWork& work : index.device_work()) {
    if (work.trial != index.trace().tasks[task].trial) continue;
    std::ranges::copy_if(work.ops, std::back_inserter(ops), [&](const Op* op) {
      return op->task == task && work.windows.contains(outstanding_from(*op));
    });
  }
  return ops;
}

Samples job_samples(const TraceIndex& index, std::span<const TaskId> tasks, bool with_ops) {
  Samples samples;
  for (const TaskId task : tasks) {
    if (index.trace().tasks[task].release == Release::launches)
      samples.add_launches(index, launches_of(index, task));
    for (const JobId id : index.jobs_of(task)) {
      const Job& job = index.trace().jobs[id];
      const JobTimes times = times_of(job, index.ops_of(id));
      samples.add_latencies(times);
      samples.add(Metric::completion, times.completion);
      samples.add(Metric::cpu_time, times.cpu_time);
      if (!with_ops) continue;
      samples.add_ops(index, index.ops_of(id), job.whole);
      for (const HostStep* step : index.host_steps_of(id))
        samples.add(Metric::call_time, step->call.length());
    }
  }
  return samples;
}

ByName<Samples> step_samples(const TraceIndex& index, std::span<const TaskId> tasks) {
  const Trace& trace = index.trace();
  ByName<Samples> steps;
  std::vector<const Op*> named;
  const auto step_name = [&](const Op* op) -> std::string_view {
    return trace.names[op->step.value_or(NameId{})];
  };
  for (const TaskId task : tasks) {
    for (const JobId id : index.jobs_of(task)) {
      const Job& job = trace.jobs[id];
      named.clear();
      for (const Op* op : index.ops_of(id)) {
        if (!op->step) continue;
        steps[step_name(op)];  // so that steps are listed in the order in which they ran
        named.push_back(op);
      }
      if (!std::ranges::is_sorted(named, {}, step_name)) std::ranges::stable_sort(named, {}, step_name);
      for (auto first = named.begin(); first != named.end();) {
        const auto last = std::ranges::upper_bound(first, named.end(), step_name(*first), {}, step_name);
        Samples& samples = steps[step_name(*first)];
        samples.add_latencies(times_of(job, {first, last}));
        samples.add_ops(index, {first, last}, job.whole);
        first = last;
      }
      for (const HostStep* step : index.host_steps_of(id)) {
        steps[trace.names[step->step]].add(Metric::call_time, step->call.length());
      }
    }
  }
  return steps;
}

RowOwner owner_of(const TraceIndex& index, std::span<const TaskId> tasks,
                  std::span<const Overload> overloads) {
  const Trace& trace = index.trace();
  std::set<ProcessId> processes;
  std::set<DeviceId> devices;
  RowOwner owner{.trial = trace.tasks[tasks.front()].trial, .task = trace.tasks[tasks.front()].name};
  for (const TaskId task : tasks) {
    processes.insert(trace.tasks[task].process);
    owner.overloaded = owner.overloaded || std::ranges::count(overloads, task, &Overload::task) > 0;
    for (const JobId job : index.jobs_of(task)) {
      for (const Op* op : index.ops_of(job)) devices.insert(trace.streams[op->stream].device);
    }
  }
  if (processes.size() == 1) owner.process = *processes.begin();
  if (devices.size() == 1) owner.device = *devices.begin();
  return owner;
}

std::optional<Estimate> slowdown_of(const TraceIndex& index, std::span<const TaskId> tasks,
                                    const std::vector<Nanos>& responses,
                                    std::span<const Overload> overloads) {
  const Trace& trace = index.trace();
  std::vector<TaskId> alone;
  for (const TaskId id : tasks) {
    const Task& task = trace.tasks[id];
    if (!task.alone || trace.trials[task.trial].alone) continue;
    // Its response alone then depends on how long that run was, and is nothing to compare with.
    if (std::ranges::count(overloads, *task.alone, &Overload::task) > 0) return std::nullopt;
    if (std::ranges::count(alone, *task.alone) == 0) alone.push_back(*task.alone);
  }
  const std::optional<Estimate> by_itself = median_of(job_samples(index, alone, false).of(Metric::response));
  if (!by_itself) return std::nullopt;
  const std::optional<Estimate> together = median_of(responses);
  return together ? ratio_of(*together, *by_itself) : std::nullopt;
}

// Each copy's rate is over its own span, and the rates add up.
void append_rates(std::vector<SummaryRow>& rows, const RowOwner& owner, const TraceIndex& index,
                  std::span<const TaskId> tasks) {
  const Trace& trace = index.trace();
  SummaryRow throughput{owner, Metric::throughput};
  SummaryRow bandwidth{owner, Metric::bandwidth};
  bool all_bytes_known = true;
  for (const TaskId task : tasks) {
    std::int64_t finished = 0;
    double bytes = 0;
    for (const JobId job : index.jobs_of(task)) {
      if (!trace.jobs[job].seen) continue;
      ++finished;
      all_bytes_known = all_bytes_known && trace.jobs[job].whole;
      for (const Op* op : index.ops_of(job)) {
        if (op->kind != OpKind::copy) continue;
        ++bandwidth.samples;
        all_bytes_known = all_bytes_known && op->bytes;
        bytes += static_cast<double>(op->bytes.value_or(0));
      }
    }
    if (finished == 0 && trace.tasks[task].span <= Nanos{}) continue;
    const double seconds = std::chrono::duration<double>(trace.tasks[task].span).count();
    if (seconds <= 0) return;
    throughput.samples += finished;
    throughput.estimate.value += static_cast<double>(finished) / seconds;
    bandwidth.estimate.value += bytes / seconds;
  }
  if (std::ranges::none_of(tasks, [&](TaskId task) { return trace.tasks[task].span > Nanos{}; })) return;
  rows.push_back(throughput);
  if (bandwidth.samples > 0 && all_bytes_known) rows.push_back(bandwidth);
}

void append_copy_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, TaskId task,
                      std::span<const Overload> overloads) {
  const std::array one{task};
  RowOwner owner = owner_of(index, one, overloads);
  owner.copy = index.trace().tasks[task].copy;
  const Samples samples = job_samples(index, one, false);
  for (const Metric metric :
       {Metric::start_latency, Metric::launch_latency, Metric::response, Metric::completion}) {
    if (const std::optional<Estimate> median = median_of(samples.of(metric))) {
      rows.push_back({owner, metric, Stat::p50, *median, std::ssize(samples.of(metric))});
    }
  }
  append_rates(rows, owner, index, one);
}

// `all` is the summed duration of every op on their device.
void append_totals(std::vector<SummaryRow>& rows, const RowOwner& owner, std::span<const Op* const> ops,
                   Nanos all) {
  std::chrono::duration<double, std::nano> total{};
  double bytes = 0;
  for (const Op* op : ops) {
    total += op->ran.length();
    bytes += static_cast<double>(op->bytes.value_or(0));
  }
  const auto add = [&](Metric metric, double value) {
    rows.push_back({owner, metric, Stat::value, {value}, std::ssize(ops)});
  };
  add(Metric::total_time, total.count());
  if (all > Nanos{}) add(Metric::time_share, total / all);
  if (!std::ranges::all_of(ops, [](const Op* op) { return op->kind == OpKind::copy && op->bytes; })) return;
  add(Metric::bytes, bytes);
  if (total > Nanos{}) add(Metric::bandwidth, bytes / std::chrono::duration<double>(total).count());
}

}  // namespace

void append_task_rows(std::vector<SummaryRow>& rows, const TraceIndex& index, TrialId trial,
                      std::span<const Overload> overloads) {
  const Trace& trace = index.trace();
  ByName<std::vector<TaskId>> copies;
  for (const TaskId task : index.tasks_of(trial)) copies[trace.tasks[task].name].push_back(task);

  for (const auto& [name, tasks] : copies) {
    RowOwner owner = owner_of(index, tasks, overloads);
    Samples samples = job_samples(index, tasks, true);
    const std::int64_t responses = std::ssize(samples.of(Metric::response));
    const std::optional<Estimate> slowdown =
        slowdown_of(index, tasks, samples.of(Metric::response), overloads);
    samples.move_to(rows, owner);
    if (slowdown) rows.push_back({owner, Metric::slowdown, Stat::value, *slowdown, responses});
    if (trace.tasks[tasks.front()].release != Release::launches) append_rates(rows, owner, index, tasks);

    for (auto& [step, of_step] : step_samples(index, tasks)) {
      owner.step = step;
      of_step.move_to(rows, owner);
    }
    for (const TaskId task : tasks) {
      if (trace.tasks[task].copy) append_copy_rows(rows, index, task, overloads);
    }
  }
}

void append_kernel_groups(std::vector<KernelGroup>& groups, const Trace& trace, const DeviceWork& work) {
  std::map<std::string_view, KernelGroup> by_name;
  Nanos all{};
  for (const Op* op : work.ops) {
    KernelGroup& group = by_name[trace.names[op->name]];
    group.ops.push_back(op);
    group.total += op->ran.length();
    all += op->ran.length();
  }
  for (auto& [name, group] : by_name)
    groups.push_back({work.device, name, std::move(group.ops), group.total, all});
}

std::vector<SummaryRow> rows_of(const TraceIndex& index, const KernelGroup& kernel) {
  const RowOwner owner{.device = kernel.device, .kernel = std::string(kernel.name)};
  std::vector<SummaryRow> rows;
  Samples samples;
  samples.add_launches(index, kernel.ops);
  samples.move_to(rows, owner);
  append_totals(rows, owner, kernel.ops, kernel.device_total);
  return rows;
}

}  // namespace gpuwait
