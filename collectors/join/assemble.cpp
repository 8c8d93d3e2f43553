#include "collectors/join/assemble.hpp"

#include <algorithm>
#include <iterator>

#include "collectors/join/call_index.hpp"
#include "collectors/join/executing.hpp"
#include "collectors/join/notes.hpp"
#include "collectors/join/roster.hpp"
#include "collectors/join/turns.hpp"
#include "trace/interner.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

// PyTorch names the process only on the host's side, and an export may lack the column on either side.
void fill_in_sole_pid(Records& records) {
  std::set<Pid> pids;
  for (const OpRecord& record : records.ops) pids.insert(record.place.pid);
  for (const CallRecord& call : records.calls) pids.insert(call.pid);
  pids.erase(std::nullopt);
  if (pids.empty()) {
    for (const SpanRecord& span : records.spans) pids.insert(span.pid);
    pids.erase(std::nullopt);
  }
  if (pids.size() != 1) return;
  const auto fill = [&](Pid& pid) { pid = pid ? pid : *pids.begin(); };
  for (OpRecord& record : records.ops) fill(record.place.pid);
  for (CallRecord& call : records.calls) fill(call.pid);
  for (SyncRecord& sync : records.syncs) fill(sync.place.pid);
  for (SpanRecord& span : records.spans) fill(span.pid);
}

bool waits_for_event(CallKind kind) { return kind == CallKind::stream_wait || kind == CallKind::event_sync; }

class Assembler {
 public:
  explicit Assembler(Records& records)
      : records_(records),
        trace_(records.trace),
        names_(trace_.names),
        roster_(records),
        index_(std::move(records.calls)),
        captured_(index_.during_capture()),
        kept_(index_.calls().size()) {}

  void run() {
    add_ops();
    add_calls();
    add_streams_of_calls();
    link_waits();
    add_spans();
    roster_.make_ordinals_unique();
    add_turns();
    add_evidence();
    add_notes(trace_, roster_.matched_by_number());
  }

 private:
  void add_ops() {
    std::ranges::stable_sort(records_.ops, {}, [](const OpRecord& record) { return record.op.ran.start; });
    // A graph beside its own nodes would count their time twice.
    std::set<std::pair<Pid, std::uint32_t>> with_nodes;
    for (const auto& [op, place] : records_.ops) {
      if (op.in_graph && op.correlation) with_nodes.emplace(place.pid, *op.correlation);
    }
    std::vector<bool> has_op(index_.calls().size());
    std::int64_t without_launch = 0;
    std::int64_t before_launch = 0;
    trace_.ops.reserve(records_.ops.size());
    for (auto& [op, place] : records_.ops) {
      if (op.kind == OpKind::graph && with_nodes.contains({place.pid, op.correlation.value_or(0)})) continue;
      op.stream = roster_.stream(place);
      if (const auto found = index_.find(place.pid, op.correlation, op.ran.start)) {
        set_launch(op, index_.calls()[*found]);
        has_op[*found] = true;
        if (op.ran.start < op.launch->start) ++before_launch;
      } else {
        ++without_launch;
      }
      trace_.ops.add(op);
    }
    trace_.counters[counter::ops_without_launch] = without_launch;
    trace_.counters[counter::ops_before_launch] = before_launch;
    trace_.counters.try_emplace(counter::ops_without_times, 0);
    count_launches_without_op(has_op);
  }

  // A window cuts off the first and the last. A copy or a memset of no bytes has no op either.
  void count_launches_without_op(const std::vector<bool>& has_op) {
    std::int64_t all = 0;
    std::int64_t lost = 0;
    const CallRecord* last_with_op =
        nullptr;  // calls are in the order of their process, then of their making
    std::int64_t since_last = 0;
    for (std::size_t i = 0; i < has_op.size(); ++i) {
      const CallRecord& call = index_.calls()[i];
      if (has_op[i]) {
        if (last_with_op != nullptr && last_with_op->pid == call.pid) lost += since_last;
        last_with_op = &call;
        since_last = 0;
      } else if (call.api->launches && !call.failed && !captured_[i]) {
        ++all;
        if (call.api->name.find("Launch") != std::string::npos) ++since_last;
      }
    }
    trace_.counters[counter::launches_without_op] = all;
    if (lost > 0) trace_.counters[counter::kernels_lost] = lost;
  }

  void set_launch(Op& op, const CallRecord& call) {
    op.launch = call.ran;
    op.thread = call.thread;
    if (!call.api->name.empty()) op.call = names_(call.api->name);
    if (op.kind != OpKind::graph && call.api->name.ends_with("GraphLaunch")) op.in_graph = true;
  }

  void add_calls() {
    const std::vector<CallRecord>& calls = index_.calls();
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const std::optional<CallKind> kind = calls[i].api->kind;
      // A record or a wait that failed, or that became an edge of a graph, orders nothing now.
      const bool orders = kind == CallKind::event_record || kind == CallKind::stream_wait;
      if (kind && !(orders && (captured_[i] || calls[i].failed))) order.push_back(i);
    }
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return calls[i].ran.start; });
    for (const std::size_t i : order) {
      kept_[i] = trace_.calls.add({.kind = *calls[i].api->kind,
                                   .name = names_(calls[i].api->name),
                                   .process = roster_.process(calls[i].pid),
                                   .thread = calls[i].thread,
                                   .ran = calls[i].ran});
    }
  }

  // What a sync is follows from its call's name: Nsight's syncType can contradict the file's own enum.
  Call* call_of(Pid pid, std::optional<std::uint32_t> correlation) {
    const auto found = index_.find(pid, correlation);
    return found && kept_[*found] ? &trace_.calls[*kept_[*found]] : nullptr;
  }

  void add_streams_of_calls() {
    for (const SyncRecord& sync : records_.syncs) {
      Call* call = call_of(sync.place.pid, sync.correlation);
      if (call == nullptr) continue;
      const bool names_stream = call->kind == CallKind::stream_sync || call->kind == CallKind::stream_wait ||
                                call->kind == CallKind::event_record;
      if (names_stream && sync.place.stream) call->stream = roster_.stream(sync.place);
      if (call->kind == CallKind::event_record && sync.event) {
        event_records_[{sync.place.pid, *sync.event, sync.event_use}][call->ran.start] =
            trace_.calls.id_of(*call);
      }
    }
  }

  // A wait is for the event's last record before it. Newer files number each record, so that one which the
  // window cut off cannot be taken for another.
  Call* awaited_record(const SyncRecord& sync, const Call& wait) {
    if (sync.record_correlation) return call_of(sync.place.pid, sync.record_correlation);
    if (!sync.event) return nullptr;
    const auto found = event_records_.find({sync.place.pid, *sync.event, sync.event_use});
    if (found == event_records_.end()) return nullptr;
    const auto after = found->second.upper_bound(wait.ran.start);
    return after == found->second.begin() ? nullptr : &trace_.calls[std::prev(after)->second];
  }

  void link_waits() {
    for (const SyncRecord& sync : records_.syncs) {
      Call* wait = call_of(sync.place.pid, sync.correlation);
      if (wait == nullptr || !waits_for_event(wait->kind)) continue;
      Call* record = awaited_record(sync, *wait);
      // PyTorch's link can lead to a later record of an event that is used again.
      if (record == nullptr || record->kind != CallKind::event_record ||
          record->ran.start > wait->ran.start) {
        continue;
      }
      wait->record = trace_.calls.id_of(*record);
      if (!record->stream && sync.record_stream) {
        Place place = sync.place;
        place.stream = sync.record_stream;
        record->stream = roster_.stream(place);
      }
    }
  }

  void add_spans() {
    for (const SpanRecord& span : records_.spans) {
      if (!span.overhead) {
        trace_.ranges.push_back({span.name, roster_.process(span.pid), span.thread, span.ran});
      } else if (roster_.has_process(span.pid)) {  // Nsight also reports on shells and launchers
        trace_.calls.add({*span.overhead, span.name, roster_.process(span.pid), span.thread, span.ran});
      }
    }
  }

  void add_turns() {
    Turns turns = pair_switches(std::move(records_.switches), trace_, roster_);
    trace_.turns = std::move(turns.whole);
    if (trace_.turns.empty()) return;
    const Executions executions = executions_of(trace_, turns.blind);
    for (const auto& [op, executing] : executions.executing) trace_.ops[op].executing = executing;
    trace_.gaps = executions.gaps;
    trace_.counters[counter::kernels_outside_turns] = std::ranges::count_if(
        trace_.ops, [](const Op& op) { return op.kind == OpKind::kernel && !op.executing; });
  }

  void add_evidence() {
    std::set<CallKind> kinds;
    for (const Call& call : trace_.calls) kinds.insert(call.kind);
    auto& kept = trace_.provenance.evidence;
    if (kinds.contains(CallKind::module_load) || kinds.contains(CallKind::queue_full)) {
      kept.insert(evidence::overheads);
    }
    if (index_.calls().empty()) return;
    kept.insert(evidence::blocking_calls);
    // Some versions of PyTorch keep the waits and drop the records.
    if (kinds.contains(CallKind::event_record) || std::ranges::none_of(kinds, waits_for_event)) {
      kept.insert(evidence::event_waits);
    }
  }

  Records& records_;
  Trace& trace_;
  Interner<NameId, std::string> names_;
  Roster roster_;
  CallIndex index_;
  std::vector<bool> captured_;               // for each call of the index
  std::vector<std::optional<CallId>> kept_;  // likewise
  std::map<std::tuple<Pid, std::uint32_t, std::optional<std::uint32_t>>, std::map<Time, CallId>>
      event_records_;
};

}  // namespace

Trace assemble(Records records) {
  fill_in_sole_pid(records);
  Assembler(records).run();
  check_invariants(records.trace);
  return std::move(records.trace);
}

}  // namespace gpuwait::importing
