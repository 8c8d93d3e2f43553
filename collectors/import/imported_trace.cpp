#include "collectors/import/imported_trace.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "collectors/import/notes.hpp"
#include "collectors/join/join.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

// PyTorch names the process only on the host's side, and an export may lack the column on either side.
void fill_in_sole_pid(Records& records) {
  std::set<Pid> pids;
  for (const Op& op : records.trace.ops) pids.insert(records.places[op.stream].pid);
  for (const CallRecord& call : records.calls) pids.insert(call.pid.optional());
  pids.erase(std::nullopt);
  if (pids.empty()) {
    for (const SpanRecord& span : records.spans) pids.insert(span.pid);
    pids.erase(std::nullopt);
  }
  if (pids.size() != 1) return;
  const auto fill = [&](auto& pid) { pid = pid.value_or(**pids.begin()); };
  for (Place& place : records.places) fill(place.pid);
  for (CallRecord& call : records.calls) fill(call.pid);
  for (SpanRecord& span : records.spans) fill(span.pid);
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
  // Some versions of PyTorch keep the waits and drop the records.
  if (kinds.contains(CallKind::event_record) || std::ranges::none_of(kinds, waits_for_event))
    kept.insert(evidence::event_waits);
}

}  // namespace

Time earliest(const Records& records) {
  Time first = Time::max();
  for (const Op& op : records.trace.ops) first = std::min(first, op.ran.start);
  for (const CallRecord& call : records.calls) first = std::min(first, call.ran.start);
  for (const SpanRecord& span : records.spans) first = std::min(first, span.ran.start);
  return first;
}

void count_times_from(Records& records, Time zero) {
  const auto moved = [&](Time time) { return checked_time((time - zero).count()); };
  const auto move = [&](Interval& interval) { interval = {moved(interval.start), moved(interval.end)}; };
  for (Op& op : records.trace.ops) move(op.ran);
  for (CallRecord& call : records.calls) move(call.ran);
  for (SpanRecord& span : records.spans) move(span.ran);
  for (SwitchRecord& event : records.switches) event.time = moved(event.time);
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
  add_notes(trace, report.gpus_matched_by_number);
  check_invariants(trace);
  return std::move(trace);
}

}  // namespace gpuwait::importing
