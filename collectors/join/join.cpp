#include "collectors/join/join.hpp"

#include <algorithm>
#include <iterator>

#include "collectors/join/call_index.hpp"
#include "collectors/join/graph_nodes.hpp"
#include "collectors/join/id_map.hpp"
#include "collectors/join/messages.hpp"
#include "collectors/join/turns.hpp"
#include "trace/interner.hpp"

namespace gpuwait::joining {
namespace {

// A call that records an event. Sorted, the records of each event lie together, in the order of their start.
struct EventRecord {
  ProcessId process{};
  std::uint32_t use = 0;  // 0 if the source does not number them
  std::uint64_t event = 0;
  Time start;
  CallId call{};

  auto operator<=>(const EventRecord&) const = default;
};

class Joiner {
 public:
  explicit Joiner(Records& records)
      : records_(records),
        trace_(records.trace),
        names_(trace_.names),
        shapes_(trace_.shapes),
        ids_(records),
        index_(std::move(records.calls)),
        captured_(index_.during_capture()),
        kept_(index_.calls().size()) {}

  JoinReport run() {
    fill_in_contexts();
    join_launches();
    add_graph_nodes(records_, shapes_);
    add_messages(records_);
    add_calls();
    join_syncs();
    add_host_runs();
    add_spans();
    add_hardware();
    ids_.make_ordinals_unique();
    add_turns(records_, ids_);
    report_.gpus_matched_by_number = ids_.matched_by_number();
    return report_;
  }

 private:
  // An op that names no context is not in a context of its own. It is in that of its stream's other ops, or
  // else in the first that its process has on the GPU.
  void fill_in_contexts() {
    std::vector<bool> has_ops(records_.places.size());
    for (const Op& op : trace_.ops) has_ops[index_of(op.stream)] = true;
    std::map<Place, std::uint32_t> known;
    for (const Place& place : records_.places) {
      if (place.context == 0 || !has_ops[index_of(records_.places.id_of(place))]) continue;
      known.try_emplace({place.pid, place.device, 0, place.stream}, place.context);
      known.try_emplace({place.pid, place.device}, place.context);
    }
    for (Place& place : records_.places) {
      auto found = known.find(place);
      if (found == known.end()) found = known.find({place.pid, place.device});
      if (place.context == 0 && found != known.end()) place.context = found->second;
    }
  }

  void join_launches() {
    std::ranges::sort(records_.launch_attributes, {}, &LaunchActivity::correlation);
    std::vector<bool> has_op(index_.calls().size());
    std::int64_t without_launch = 0;
    std::int64_t before_launch = 0;
    for (Op& op : trace_.ops) {
      const Place& place = records_.places[op.stream];
      op.stream = op.is_migration ? ids_.migrations(place) : ids_.stream(place);
      if (op.is_migration) continue;
      if (const auto found = index_.find(place.pid, op.correlation, op.ran.start)) {
        set_launch(op, index_.calls()[*found]);
        has_op[*found] = true;
        if (op.ran.start < op.launch->start) ++before_launch;
      } else {
        ++without_launch;
      }
    }
    trace_.counters[counter::ops_without_launch] = without_launch;
    trace_.counters[counter::ops_before_launch] = before_launch;
    trace_.counters.try_emplace(counter::ops_without_times, 0);
    count_launches_without_op(has_op);
  }

  // The first and the last launches lack ops where a recording's window cuts them off, and so does a copy or
  // a memset of no bytes. Only the others count as lost.
  void count_launches_without_op(const std::vector<bool>& has_op) {
    // Calls are in the order of their process, and then of their making.
    const CallRecord* last_with_op = nullptr;
    std::int64_t since_last = 0;
    for (std::size_t i = 0; i < has_op.size(); ++i) {
      const CallRecord& call = index_.calls()[i];
      if (has_op[i]) {
        if (last_with_op != nullptr && last_with_op->pid == call.pid) report_.kernels_lost += since_last;
        last_with_op = &call;
        since_last = 0;
      } else if (call.api->launches && !call.failed && !captured_[i]) {
        ++report_.launches_without_op;
        if (call.api->launches_kernels) ++since_last;
      }
    }
  }

  void set_launch(Op& op, const CallRecord& call) {
    op.launch = call.ran;
    op.thread = call.thread;
    if (!call.api->name.empty()) op.call = names_(call.api->name);
    if (op.kind != OpKind::graph && call.api->launches_graph) op.in_graph = true;
    LaunchActivity asked{.cooperative = call.api->cooperative};
    for (const LaunchActivity& noted : std::ranges::equal_range(
             records_.launch_attributes, call.correlation.value_or(0), {}, &LaunchActivity::correlation))
      asked = noted;
    apply_launch(op, asked.priority, asked.cooperative, trace_, shapes_);
  }

  void add_calls() {
    const std::vector<CallRecord>& calls = index_.calls();
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const std::optional<CallKind> kind = kind_to_keep(calls[i]);
      // A record or a wait that failed, or that became an edge of a graph, orders nothing now.
      const bool orders = kind && (kind == CallKind::event_record || kind == CallKind::stream_wait ||
                                   holds_its_stream(*kind));
      if (kind && !(orders && (captured_[i] || calls[i].failed))) order.push_back(i);
    }
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return calls[i].ran.start; });
    trace_.calls.reserve(order.size() + records_.spans.size());
    for (const std::size_t i : order) {
      kept_[i] = trace_.calls.add({.kind = kind_to_keep(calls[i]).value(),
                                   .whole_context = calls[i].api->whole_context,
                                   .name = names_(calls[i].api->name),
                                   .process = ids_.process(calls[i].pid.optional()),
                                   .thread = calls[i].thread,
                                   .ran = calls[i].ran});
    }
  }

  // What a sync is follows from its call's name: Nsight's syncType can contradict the file's own enum.
  Call* call_of(Pid pid, Maybe<std::uint32_t> correlation) {
    const auto found = index_.find(pid, correlation);
    return found && kept_[*found] ? &trace_.calls[*kept_[*found]] : nullptr;
  }

  void join_syncs() {
    std::vector<std::pair<const SyncRecord*, Call*>> waits;
    for (const SyncRecord& sync : records_.syncs) {
      const Place& place = records_.places[sync.place];
      Call* call = call_of(place.pid, sync.correlation);
      if (call == nullptr) continue;
      // A poll of an event can name the stream of the event's record, and does not wait for all of that.
      const bool polls_event = call->kind == CallKind::poll && (sync.event || sync.record_correlation);
      if (acts_on_stream(call->kind) && place.stream && !polls_event) call->stream = ids_.stream(place);
      if (waits_for_event(call->kind)) waits.emplace_back(&sync, call);
      if (call->kind == CallKind::event_record && sync.event) {
        event_records_.push_back({call->process, sync.event_use.value_or(0), *sync.event, call->ran.start,
                                  trace_.calls.id_of(*call)});
      }
    }
    std::ranges::sort(event_records_);
    for (const auto& [sync, wait] : waits) link_wait(*sync, *wait);
  }

  // A wait is for the event's last record to start by `latest`. Newer profilers number each record, so that
  // one which the window cut off cannot be taken for another.
  Call* awaited_record(const SyncRecord& sync, ProcessId process, Time latest) {
    if (sync.record_correlation) return call_of(records_.places[sync.place].pid, sync.record_correlation);
    if (!sync.event) return nullptr;
    const auto bound = [&](Time start) {
      return std::ranges::lower_bound(event_records_,
                                      EventRecord{process, sync.event_use.value_or(0), *sync.event, start});
    };
    const auto after = bound(latest + Nanos(1));
    return after == bound(Time::min()) ? nullptr : &trace_.calls[std::prev(after)->call];
  }

  void link_wait(const SyncRecord& sync, Call& wait) {
    const Time latest = records_.waits_may_start_before_record ? wait.ran.end - Nanos(1) : wait.ran.start;
    Call* record = awaited_record(sync, wait.process, latest);
    // PyTorch's link can lead to a later record of an event that is used again.
    if (record == nullptr || record->kind != CallKind::event_record || record->ran.start > latest) return;
    wait.record = trace_.calls.id_of(*record);
    if (!record->stream && sync.record_stream) {
      Place place = records_.places[sync.place];
      place.stream = *sync.record_stream;
      record->stream = ids_.stream(place);
    }
  }

  void add_host_runs() {
    for (const HostRunRecord& run : records_.host_runs) {
      const Place& place = records_.places[run.place];
      const Maybe<StreamId> stream = place.stream ? ids_.stream(place) : Maybe<StreamId>();
      Call* queued = call_of(place.pid, run.correlation);
      if (queued != nullptr && queued->kind == CallKind::host_function && stream) queued->stream = stream;
      trace_.calls.add({.kind = CallKind::host_function_run,
                        .name = names_(std::string_view("host function")),
                        .process = ids_.process(place.pid),
                        .thread = run.thread,
                        .ran = run.ran,
                        .stream = stream});
    }
  }

  void add_hardware() {
    for (const FaultRecord& fault : records_.faults)
      trace_.page_faults.push_back(
          {ids_.device(fault.pid, fault.device), ids_.process(fault.pid), fault.served});
    for (ClockRecord& reading : records_.sm_clocks) {
      const std::optional<DeviceId> device = ids_.device_of_switch(reading.gpu);
      if (!device) continue;
      reading.clock.device = *device;
      trace_.sm_clocks.push_back(reading.clock);
    }
  }

  void add_spans() {
    for (const SpanRecord& span : records_.spans) {
      if (span.frame) {
        if (ids_.has_process(span.pid))
          trace_.frames.push_back({*span.frame, span.name, ids_.process(span.pid), span.thread, span.ran});
      } else if (!span.overhead) {
        trace_.ranges.push_back({span.name, ids_.process(span.pid), span.thread, span.ran});
      } else if (ids_.has_process(span.pid)) {  // Nsight also reports on shells and launchers
        trace_.calls.add({*span.overhead, false, span.name, ids_.process(span.pid), span.thread, span.ran});
      }
    }
  }

  Records& records_;
  Trace& trace_;
  Interner<NameId, std::string> names_;
  Interner<ShapeId, Shape> shapes_;
  IdMap ids_;
  CallIndex index_;
  std::vector<bool> captured_;              // for each call of the index
  std::vector<Maybe<CallId>> kept_;         // likewise
  std::vector<EventRecord> event_records_;  // sorted
  JoinReport report_;
};

}  // namespace

JoinReport join(Records& records) { return Joiner(records).run(); }

}  // namespace gpuwait::joining
