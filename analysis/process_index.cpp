#include "analysis/process_index.hpp"

#include <algorithm>
#include <tuple>

namespace gpuwait {
namespace {

constexpr std::ptrdiff_t few = 16;

template <class Item>
std::vector<Item> last_few(std::span<const Item> sorted, Time time, const auto& time_of) {
  const auto after = std::ranges::upper_bound(sorted, time, {}, time_of);
  return {std::make_reverse_iterator(after),
          std::make_reverse_iterator(after - std::min(few, after - sorted.begin()))};
}

}  // namespace

void sort_by_launch(std::vector<const Op*>& ops) {
  const auto when = [](const Op* op) { return std::pair(outstanding_from(*op), op->ran.start); };
  if (!std::ranges::is_sorted(ops, {}, when)) std::ranges::stable_sort(ops, {}, when);
}

void sort_by_end(std::vector<const Op*>& ops) { std::ranges::stable_sort(ops, {}, end_of); }

void sort_by_start(std::vector<const Call*>& calls) {
  std::ranges::stable_sort(calls, {}, [](const Call* call) { return std::pair(call->ran, call->kind); });
}

ProcessIndex::ProcessIndex(const TraceIndex& index)
    : trace_(&index.trace()), processes_(trace_->processes.size()) {
  list_ops(index);
  for (const Call& call : trace_->calls) {
    OfProcess& process = processes_[index_of(call.process)];
    if (call.kind == CallKind::module_load) process.loads.push_back(&call);
    if (call.kind == CallKind::host_function_run) process.times_host_functions = true;
    if (call.kind == CallKind::event_record) {
      process.event_records.push_back(call.ran.start);
    } else if (call.kind != CallKind::stream_wait) {
      process.calls_by_end.push_back(&call);
      process.calls_by_thread[call.thread].push_back(&call);
    }
  }
  for (OfProcess& process : processes_) {
    std::ranges::sort(process.event_records);
    sort_by_start(process.loads);
    std::ranges::stable_sort(process.calls_by_end, {}, [](const Call* call) {
      return std::tuple(call->ran.end, call->ran.start, call->kind);
    });
    for (auto& [thread, calls] : process.calls_by_thread) sort_by_start(calls);
  }
}

void ProcessIndex::list_ops(const TraceIndex& index) {
  const auto home_of = [](const Stream& stream) { return std::pair(stream.process, stream.device); };
  const bool one_home =
      std::ranges::adjacent_find(trace_->streams, std::not_equal_to{}, home_of) == trace_->streams.end();
  for (const Op* op : index.by_start()) {
    OnDevice& ops = processes_[index_of(stream_of(*op).process)].devices[stream_of(*op).device];
    if (one_home) break;
    ops.own_by_start.push_back(op);
  }
  for (OfProcess& process : processes_) {
    for (auto& [device, ops] : process.devices) {
      ops.by_end = ops.by_start = one_home ? index.by_start() : ops.own_by_start;
      if (std::ranges::is_sorted(ops.by_end, {}, end_of)) continue;
      ops.own_by_end.assign(ops.by_start.begin(), ops.by_start.end());
      sort_by_end(ops.own_by_end);
      ops.by_end = ops.own_by_end;
    }
  }
}

std::span<const Call* const> ProcessIndex::calls_of(ProcessId process, std::optional<std::uint32_t> thread,
                                                    Interval when) const {
  const auto& threads = processes_[index_of(process)].calls_by_thread;
  const auto calls = threads.find(thread);
  if (calls == threads.end()) return {};
  const auto first = std::ranges::lower_bound(calls->second, when.start, {}, start_of);
  return {first, std::ranges::lower_bound(first, calls->second.end(), when.end, {}, start_of)};
}

const Op* ProcessIndex::first_op_of(ProcessId process) const {
  const std::map<DeviceId, OnDevice>& devices = processes_[index_of(process)].devices;
  return devices.empty() ? nullptr : devices.begin()->second.by_start.front();
}

std::vector<const Call*> ProcessIndex::calls_in(const Op& op, Interval when) const {
  std::vector<const Call*> found;
  for (const std::optional<std::uint32_t> thread : {op.thread.optional(), std::optional<std::uint32_t>()}) {
    for (const Call* call : calls_of(stream_of(op).process, thread, when)) found.push_back(call);
    if (!thread) break;
  }
  if (std::ssize(found) > few) {
    std::ranges::stable_sort(found, std::greater{}, [](const Call* call) { return call->ran.length(); });
    found.resize(few);
  }
  return found;
}

std::vector<const Call*> ProcessIndex::calls_ended_by(const Op& op, Time time) const {
  return last_few(std::span(process_of(op).calls_by_end), time, end_of);
}
const Call* ProcessIndex::last_load(const Op& op, Time time) const {
  const std::vector<const Call*>& loads = process_of(op).loads;
  const auto after = std::ranges::upper_bound(loads, time, {}, start_of);
  return after == loads.begin() ? nullptr : after[-1];
}

const Op* ProcessIndex::last_ended_anywhere(const Op& op, Time time) const {
  const Op* last = nullptr;
  for (const auto& [device, ops] : process_of(op).devices) {
    const auto after = std::ranges::upper_bound(ops.by_end, time, {}, end_of);
    if (after != ops.by_end.begin() && (last == nullptr || after[-1]->ran.end > last->ran.end))
      last = after[-1];
  }
  return last;
}

std::vector<const Op*> ProcessIndex::ended_by(const Op& op, Time time) const {
  return last_few(process_of(op).devices.at(stream_of(op).device).by_end, time, end_of);
}
std::vector<const Op*> ProcessIndex::started_by(const Op& op, Time time) const {
  return last_few(process_of(op).devices.at(stream_of(op).device).by_start, time, start_of);
}

std::optional<bool> ProcessIndex::recorded_event_in(const Op& op, Interval when) const {
  const std::vector<Time>& records = process_of(op).event_records;
  if (records.empty()) return std::nullopt;
  const auto first = std::ranges::lower_bound(records, when.start);
  return first != records.end() && *first <= when.end;
}

}  // namespace gpuwait
