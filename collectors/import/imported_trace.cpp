#include "collectors/import/imported_trace.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "collectors/import/shared_gpus.hpp"
#include "collectors/join/join.hpp"
#include "trace/invariants.hpp"
#include "trace/trace.hpp"

namespace gpuwait::importing {
namespace {

using Notes = std::vector<std::string>;

std::string share(std::size_t part, std::size_t whole) {
  return part == whole ? "its" : fmt::format("{} of its {}", part, whole);
}

// None of this can hold up work that has its GPU to itself.
void note_streams(const Trace& trace, Notes& notes) {
  std::set<StreamId> busy;
  bool has_channels = false;
  std::set<StreamId> without_priority;
  for (const Op& op : trace.ops) {
    if (!op.is_migration) busy.insert(op.stream);
    has_channels = has_channels || op.channel;
    if (op.kind == OpKind::kernel && !trace.priority_of(op)) without_priority.insert(op.stream);
  }
  std::map<std::pair<ProcessId, DeviceId>, std::vector<const Stream*>> groups;
  for (const StreamId id : busy) {
    const Stream& stream = trace.streams[id];
    groups[{stream.process, stream.device}].push_back(&stream);
  }
  bool shared = false;
  bool lacks_priority = false;
  bool lacks_kind = false;
  bool lacks_limits = false;
  for (const auto& [owner, streams] : groups) {
    if (streams.size() < 2) continue;
    shared = true;
    lacks_limits = lacks_limits || !trace.devices[owner.second].limits;
    for (const Stream* stream : streams) {
      lacks_priority = lacks_priority || without_priority.contains(trace.streams.id_of(*stream));
      lacks_kind = lacks_kind || !stream->kind;
    }
  }
  if (lacks_priority) {
    notes.emplace_back(
        "The file lacks stream priorities, so a kernel that was outranked cannot be told from "
        "one that waited its turn.");
  }
  if (lacks_kind) {
    notes.emplace_back("The file lacks stream kinds, so a wait for the default stream cannot be confirmed.");
  }
  if (shared && !has_channels) {
    notes.emplace_back(
        "The file has no channel ids, so a wait in a shared hardware queue cannot be confirmed.");
  }
  if (lacks_limits) {
    notes.emplace_back(
        "The file lacks the GPU's limits, so whether a kernel had room on the SMs is unknown.");
  }
}

void note_calls(const Trace& trace, Notes& notes) {
  const bool nsight = trace.provenance.collector == "nsight";
  if (!trace.provenance.evidence.contains(evidence::blocking_calls)) {
    notes.emplace_back("The file has no CUDA calls, so latencies and the host's part in a wait are unknown.");
  }
  std::size_t waits = 0;
  std::size_t unlinked = 0;
  for (const Call& call : trace.calls) {
    if (call.kind != CallKind::stream_wait) continue;
    ++waits;
    if (!call.record) ++unlinked;
  }
  if (unlinked == 0) return;
  notes.push_back(fmt::format(
      "The file does not link {} waits for events to their records, so what they waited for can at best be "
      "inferred. {}",
      share(unlinked, waits),
      nsight ? "Nsight Systems keeps the links with --cuda-event-trace=true."
             : "PyTorch keeps some with _ExperimentalConfig(enable_cuda_sync_events=True)."));
}

void note_turns(const Trace& trace, Notes& notes) {
  if (!trace.gaps.empty()) {
    notes.emplace_back(
        "Executing times come from context-switch events. Each turn includes part of a switch, "
        "so they are a little too long.");
  }
  if (!trace.turns.empty()) return;
  std::map<DeviceId, std::set<std::pair<ProcessId, std::uint32_t>>> contexts;
  for (const Op& op : trace.ops) {
    const Stream& stream = trace.streams[op.stream];
    contexts[stream.device].emplace(stream.process, stream.context);
  }
  if (std::ranges::any_of(contexts, [](const auto& device) { return device.second.size() > 1; })) {
    notes.emplace_back(
        "Several contexts share a GPU and the file has no context switches, so durations may "
        "include the others' turns. Record them with nsys profile --gpuctxsw=true.");
  } else {
    notes.emplace_back(
        "The file has no context switches, so if another process used the GPU, its turns are hidden in these "
        "times. Nsight Systems records them with --gpuctxsw=true.");
  }
}

// Says what an imported trace lacks and what that limits, where it could matter to this trace.
void add_notes(Trace& trace) {
  Notes& notes = trace.provenance.notes;
  note_streams(trace, notes);
  note_calls(trace, notes);
  note_turns(trace, notes);
  if (std::ranges::any_of(trace.ops, [](const Op& op) { return op.kind == OpKind::graph; })) {
    notes.emplace_back(
        "Graphs were traced whole, so their kernels are not shown. Record them with nsys profile "
        "--cuda-graph-trace=node.");
  }
}

// PyTorch names the process only on the host's side, and an export may lack the column on either side.
void fill_in_sole_pid(Records& records) {
  std::set<Pid> pids;
  for (const Op& op : records.trace.ops) pids.insert(records.places[op.stream].pid);
  for (const CallRecord& call : records.calls) pids.insert(call.pid.optional());
  pids.erase(std::nullopt);
  if (pids.empty()) {
    for (const SpanRecord& span : records.spans) {
      if (!span.frame) pids.insert(span.pid);
    }
    pids.erase(std::nullopt);
  }
  if (pids.size() != 1) return;
  const auto fill = [&](auto& pid) { pid = pid.value_or(**pids.begin()); };
  for (Place& place : records.places) fill(place.pid);
  for (CallRecord& call : records.calls) fill(call.pid);
  for (SpanRecord& span : records.spans) fill(span.pid);
  for (FaultRecord& fault : records.faults) fill(fault.pid);
}

// A graph beside its own nodes would count their time twice.
void drop_graphs_that_have_nodes(Records& records) {
  std::set<std::pair<Pid, std::uint32_t>> with_nodes;
  for (const Op& op : records.trace.ops) {
    if (op.in_graph && op.correlation) with_nodes.emplace(records.places[op.stream].pid, *op.correlation);
  }
  drop_ops(records, [&](const Op& op) {
    return op.kind == OpKind::graph &&
           with_nodes.contains({records.places[op.stream].pid, op.correlation.value_or(0)});
  });
}

// A file does not say which kinds of call its profiler kept, so that is judged by those that it has.
void add_evidence(Trace& trace, bool has_calls) {
  std::set<CallKind> kinds;
  for (const Call& call : trace.calls) kinds.insert(call.kind);
  auto& kept = trace.provenance.evidence;
  if (kinds.contains(CallKind::module_load) || kinds.contains(CallKind::queue_full))
    kept.insert(evidence::overheads);
  if (!has_calls) return;
  kept.insert(evidence::blocking_calls);
  // Some versions of PyTorch drop the records, and some the waits too. Nsight keeps every call.
  const bool has_none = !kinds.contains(CallKind::stream_wait) && !kinds.contains(CallKind::event_sync);
  if (kinds.contains(CallKind::event_record) || (has_none && trace.provenance.collector == "nsight"))
    kept.insert(evidence::event_waits);
}

// PyTorch states priorities for kernels. Where a stream's all have the same, it is the stream's.
void fill_in_priorities(Trace& trace) {
  std::map<StreamId, std::set<int>> stated;
  for (const Op& op : trace.ops) {
    if (op.priority) stated[op.stream].insert(*op.priority);
  }
  for (const auto& [stream, priorities] : stated) {
    if (priorities.size() == 1) trace.streams[stream].priority = *priorities.begin();
  }
}

}  // namespace

Time earliest(const Records& records) {
  Time first = Time::max();
  for (const Op& op : records.trace.ops) first = std::min(first, op.ran.start);
  for (const CallRecord& call : records.calls) first = std::min(first, call.ran.start);
  for (const SpanRecord& span : records.spans) {
    if (!span.frame) first = std::min(first, span.ran.start);
  }
  return first;
}

void count_times_from(Records& records, Time zero) {
  const auto moved = [&](Time time) { return checked_time((time - zero).count()); };
  const auto move = [&](Interval& interval) { interval = {moved(interval.start), moved(interval.end)}; };
  for (Op& op : records.trace.ops) move(op.ran);
  for (CallRecord& call : records.calls) move(call.ran);
  for (SpanRecord& span : records.spans) move(span.ran);
  for (HostRunRecord& run : records.host_runs) move(run.ran);
  for (FaultRecord& fault : records.faults) move(fault.served);
  for (ClockRecord& reading : records.sm_clocks) reading.clock.since = moved(reading.clock.since);
  for (SwitchRecord& event : records.switches) event.time = moved(event.time);
  for (joining::MessageRecord& message : records.messages) {
    if (!message.correlation) message.time = moved(message.time);
  }
}

void set_unix_zero(Records& records, Nanos zero) {
  if (Time{zero} < earliest_unix_time || zero > time_limit) return;
  records.trace.provenance.origin = Origin{Origin::unix_time, zero};
  const std::time_t seconds = std::chrono::duration_cast<std::chrono::seconds>(zero).count();
  records.trace.provenance.recorded_at = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds));
}

std::int64_t drop_ops(Records& records, const std::function<bool(const Op&)>& unwanted) {
  const std::int64_t dropped = std::ranges::count_if(records.trace.ops, unwanted);
  if (dropped == 0) return 0;
  for (const Op& op : std::exchange(records.trace.ops, {})) {
    if (!unwanted(op)) records.trace.ops.add(op);
  }
  return dropped;
}

Trace imported_trace(Records records) {
  Trace& trace = records.trace;
  fill_in_sole_pid(records);
  drop_graphs_that_have_nodes(records);
  std::ranges::stable_sort(trace.ops, {}, [](const Op& op) { return op.ran.start; });
  records.find_gpu = [find = records.find_gpu](Pid pid, std::int64_t number) {
    Gpu gpu = find(pid, number);
    gpu.device.ordinal = narrow<int>(number).value_or(0);
    return gpu;
  };
  const bool has_calls = !records.calls.empty();

  const JoinReport report = join(records);
  // A file does not count the records that its profiler lost, so launches without an op stand in for that.
  trace.counters[counter::launches_without_op] = report.launches_without_op;
  if (report.kernels_lost > 0) trace.counters[counter::kernels_lost] = report.kernels_lost;
  add_evidence(trace, has_calls);
  fill_in_priorities(trace);
  check_invariants(trace);
  if (report.gpus_matched_by_number) question_shared_gpus(trace);
  add_notes(trace);
  return std::move(trace);
}

}  // namespace gpuwait::importing
