#include "analysis/trace_index.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace gpuwait {
namespace {

// Ties are broken by what the ops are, so that the order in which a source stored them changes nothing.
std::vector<const Op*> sorted_by_start(const Trace& trace) {
  std::vector<std::pair<Time, const Op*>> keyed;
  keyed.reserve(trace.ops.size());
  for (const Op& op : trace.ops) {
    if (op.direction != CopyDirection::on_host && !op.is_migration) keyed.emplace_back(op.ran.start, &op);
  }
  const auto is_before = [](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    const Op& a = *left.second;
    const Op& b = *right.second;
    return std::tie(a.ran.end, a.stream, a.launch, a.job, a.step) <
           std::tie(b.ran.end, b.stream, b.launch, b.job, b.step);
  };
  if (!std::ranges::is_sorted(keyed, is_before)) std::ranges::stable_sort(keyed, is_before);
  std::vector<const Op*> ops;
  ops.reserve(keyed.size());
  for (const auto& [start, op] : keyed) ops.push_back(op);
  return ops;
}

Interval extent_of(std::span<const Op* const> ops) {
  Interval extent{Time::max(), Time::min()};
  for (const Op* op : ops) {
    extent = {std::min(extent.start, outstanding_from(*op)), std::max(extent.end, op->ran.end)};
  }
  return extent;
}

}  // namespace

TraceIndex::TraceIndex(const Trace& trace)
    : trace_(&trace),
      by_start_(sorted_by_start(trace)),
      predecessors_(trace.ops.size()),
      uninterrupted_(trace.ops.size()) {
  tasks_.fill(trace.trials.size(), [&](const auto& add) {
    for (const Task& task : trace.tasks) add(index_of(task.trial), trace.tasks.id_of(task));
  });
  jobs_.fill(trace.tasks.size(), [&](const auto& add) {
    for (const Job& job : trace.jobs) add(index_of(job.task), trace.jobs.id_of(job));
  });
  ops_.fill(trace.jobs.size(), [&](const auto& add) {
    for (const Op* op : by_start_) {
      if (op->job) add(index_of(*op->job), op);
    }
  });
  host_steps_.fill(trace.jobs.size(), [&](const auto& add) {
    for (const HostStep& step : trace.host_steps) add(index_of(step.job), &step);
  });
  list_gaps();

  std::vector<Maybe<OpId>> latest(trace.streams.size());
  for (const Op* op : by_start_) {
    predecessors_[number_of(*op)] = std::exchange(latest[index_of(op->stream)], trace.ops.id_of(*op));
  }

  for (const Trial& trial : trace.trials) {
    for (const Interval& window : trial.windows) windows_.push_back({window, trace.trials.id_of(trial)});
  }
  std::ranges::sort(windows_, {}, &Window::interval);
  group_by_device();
  list_migrations();
}

void TraceIndex::adopt(SliceEstimates estimates) {
  estimates_ = std::move(estimates);
  if (!estimates_.gaps.empty()) list_gaps();
  if (estimates_.mps_clients.empty()) return;
  for (const DeviceWork& work : device_work_) mark_uninterrupted(work);
}

void TraceIndex::list_gaps() {
  if (trace_->gaps.empty() && estimates_.gaps.empty()) return;
  gaps_.fill(trace_->ops.size(), [&](const auto& add) {
    for (const Gap& gap : trace_->gaps) add(index_of(gap.op), &gap);
    for (const Gap& gap : estimates_.gaps) add(index_of(gap.op), &gap);
  });
}

void TraceIndex::group_by_device() {
  std::map<std::pair<std::optional<TrialId>, DeviceId>, std::vector<const Op*>> grouped;
  for (const Op* op : by_start_) {
    const std::optional<TrialId> trial = trial_of(*op);
    if (trial || trace_->trials.empty()) grouped[{trial, trace_->streams[op->stream].device}].push_back(op);
  }
  std::vector<bool> whole(trace_->trials.size(), true);
  for (const Job& job : trace_->jobs) {
    if (job.seen && !job.whole) whole[index_of(trace_->tasks[job.task].trial)] = false;
  }
  for (auto& [key, ops] : grouped) {
    DeviceWork work{.trial = key.first, .device = key.second, .ops = by_start_};
    if (ops.size() < by_start_.size()) work.ops = work_ops_.emplace_back(std::move(ops));
    if (work.trial) {
      work.windows = TimeSet(trace_->trials[*work.trial].windows);
      work.whole = whole[index_of(*work.trial)];
    } else {
      work.windows = TimeSet({extent_of(work.ops)});
    }
    mark_uninterrupted(work);
    device_work_.push_back(std::move(work));
  }
}

void TraceIndex::list_migrations() {
  for (const Op& op : trace_->ops) {
    if (const DeviceWork* work = op.is_migration ? work_of(op) : nullptr)
      device_work_[work - device_work_.data()].migrations.push_back(&op);
  }
  for (DeviceWork& work : device_work_)
    std::ranges::stable_sort(work.migrations, {}, [](const Op* op) { return op->ran.end; });
}

void TraceIndex::mark_uninterrupted(const DeviceWork& work) {
  const ContextKey first = context_of(*work.ops.front());
  bool one_context = true;
  bool all_mps = true;
  for (const Op* op : work.ops) {
    const ContextKey context = context_of(*op);
    one_context = one_context && context == first;
    all_mps = all_mps && is_mps_client(context.process);
  }
  if (!one_context && !all_mps) return;
  for (const Op* op : work.ops) uninterrupted_[number_of(*op)] = true;
}

const DeviceWork* TraceIndex::work_of(const Op& op) const {
  const auto key_of = [](const DeviceWork& work) { return std::pair(work.trial, work.device); };
  const std::pair key(trial_of(op), trace_->streams[op.stream].device);
  const auto found = std::ranges::lower_bound(device_work_, key, {}, key_of);
  return found != device_work_.end() && key_of(*found) == key ? &*found : nullptr;
}

std::optional<TaskId> TraceIndex::task_of(const Op& op) const {
  if (op.task || !op.job) return op.task;
  return trace_->jobs[*op.job].task;
}

std::optional<TrialId> TraceIndex::trial_of(const Op& op) const {
  if (const std::optional<TaskId> task = task_of(op)) return trace_->tasks[*task].trial;
  const auto found = std::ranges::upper_bound(windows_, op.ran.start, {},
                                              [](const Window& window) { return window.interval.end; });
  if (found == windows_.end() || !found->interval.overlaps(op.ran)) return std::nullopt;
  return found->trial;
}

ContextKey TraceIndex::context_of(const Op& op) const {
  const Stream& stream = trace_->streams[op.stream];
  return {stream.process, stream.context};
}

bool TraceIndex::is_mps_client(ProcessId process) const {
  return trace_->processes[process].mps.value_or(estimates_.mps_clients.contains(process));
}

std::optional<Nanos> TraceIndex::executing(const Op& op) const {
  if (const Maybe<Nanos> timed = timed_executing(op)) return timed;
  // A probed kernel lacks the figure only when its log of gaps overflowed: it did leave the GPU.
  if (runs_on_sms(op) && (op.probe || !uninterrupted_[number_of(op)])) return std::nullopt;
  return op.ran.length();
}

std::optional<Nanos> TraceIndex::head_latency(const Op& op) const {
  if (!op.launch) return std::nullopt;
  const Maybe<OpId> before = predecessors_[number_of(op)];
  // A dependent launch starts before the op ahead of it ends, and so never waits at the head.
  const Time freed = before ? std::min(trace_->ops[*before].ran.end, op.ran.start) : Time::min();
  return op.ran.start - std::max(op.launch->start, freed);
}

void TraceIndex::append_without_gaps(const Op& op, Interval during, std::vector<Interval>& stretches) const {
  for (const Gap* gap : gaps_of(op)) {
    if (!gap->off.overlaps(during)) continue;
    if (during.start < gap->off.start) stretches.push_back({during.start, gap->off.start});
    during.start = gap->off.end;
  }
  if (during.start < during.end) stretches.push_back(during);
}

Time outstanding_from(const Op& op) {
  return op.launch ? std::min(op.launch->start, op.ran.start) : op.ran.start;
}

bool exchanges_with_host(const Op& op) {
  return op.direction == CopyDirection::to_device || op.direction == CopyDirection::to_host;
}

bool runs_on_sms(const Op& op) { return op.kind == OpKind::kernel || op.kind == OpKind::graph; }

}  // namespace gpuwait
