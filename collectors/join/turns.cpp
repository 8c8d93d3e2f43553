#include "collectors/join/turns.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

namespace gpuwait::joining {
namespace {

using Edge = SwitchRecord::Edge;
// For each device, the stretches in which context-switch events were lost: in order, without overlap.
using LostSwitches = std::map<DeviceId, std::vector<Interval>>;

// Whether events are missing just before this one. Their numbers wrap, and may be shared by all GPUs.
bool skips(const SwitchRecord& event, const SwitchRecord& last_here, const SwitchRecord& last_anywhere) {
  if (!event.sequence || !last_here.sequence) return false;
  return *event.sequence > *last_here.sequence + 1 && *event.sequence - 1 != last_anywhere.sequence;
}

// Two GPUs' events would interleave on one device if the file does not say which GPU a process used.
bool are_of_one_gpu(const std::vector<SwitchRecord>& events, DeviceId device, const IdMap& ids) {
  std::set<Number> gpus;
  for (const SwitchRecord& event : events) gpus.insert(event.gpu);
  return std::ranges::count_if(gpus, [&](Number gpu) { return ids.device_of_switch(gpu) == device; }) == 1;
}

// The events carry the hardware's numbers, of which one CUDA context can have several. A turn belongs to its
// process's only context on the device, or else to the one whose kernels start in the turns with its number.
// Where that is none or several it gets 0. Processes without streams keep the hardware's numbers.
void renumber_contexts(std::vector<Turn>& turns, const Trace& trace) {
  using Owner = std::pair<DeviceId, ProcessId>;
  std::map<Owner, std::set<std::uint32_t>> contexts;
  for (const Stream& stream : trace.streams) contexts[{stream.device, stream.process}].insert(stream.context);
  std::map<Owner, std::map<Time, const Turn*>> by_start;
  for (const Turn& turn : turns) by_start[{turn.device, turn.process}][turn.held.start] = &turn;

  std::map<std::pair<Owner, std::uint32_t>, std::set<std::uint32_t>> started;
  for (const Op& op : trace.ops) {
    if (op.kind != OpKind::kernel) continue;
    const Stream& stream = trace.streams[op.stream];
    const Owner owner{stream.device, stream.process};
    const auto& own = by_start[owner];
    const auto after = own.upper_bound(op.ran.start);
    if (after == own.begin()) continue;
    const Turn& turn = *std::prev(after)->second;
    if (turn.held.contains(op.ran.start)) started[{owner, turn.context}].insert(stream.context);
  }

  for (Turn& turn : turns) {
    const auto own = contexts.find({turn.device, turn.process});
    if (own == contexts.end()) continue;
    const auto& candidates = own->second.size() == 1 ? own->second : started[{own->first, turn.context}];
    turn.context = candidates.size() == 1 ? *candidates.begin() : 0;
  }
}

// CUPTI's own events come some 25 µs late, so a kernel can start in the silence before its turn.
void widen_to_kernels(std::vector<Turn>& turns, const Trace& trace) {
  constexpr Nanos most_delay = std::chrono::microseconds(50);
  std::map<std::pair<DeviceId, Time>, Turn*> by_end;
  for (Turn& turn : turns) by_end[{turn.device, turn.held.end}] = &turn;
  for (const Op& op : trace.ops) {
    const Stream& stream = trace.streams[op.stream];
    const auto next = by_end.lower_bound({stream.device, op.ran.start});
    if (op.kind != OpKind::kernel || next == by_end.end()) continue;
    Turn& turn = *next->second;
    if (std::tie(turn.device, turn.process, turn.context) ==
            std::tie(stream.device, stream.process, stream.context) &&
        turn.held.start - op.ran.start <= most_delay)
      turn.held.start = std::min(turn.held.start, op.ran.start);
  }
}

struct DeviceState {
  bool usable = false;
  const SwitchRecord* last = nullptr;
  const SwitchRecord* open = nullptr;  // the start of the turn in progress
  std::optional<Time> settled;         // before this, each moment is accounted for or marked as lost
};

// Adds the turns that have both ends among the events, in the order of their ends.
LostSwitches pair_switches(Records& records, IdMap& ids) {
  Trace& trace = records.trace;
  std::vector<SwitchRecord> events = std::move(records.switches);
  std::ranges::stable_sort(events, {}, [](const SwitchRecord& e) { return std::pair(e.time, e.sequence); });
  // CUPTI can report an event twice.
  events.erase(std::ranges::unique(events).begin(), events.end());
  LostSwitches lost;
  std::map<DeviceId, DeviceState> states;
  for (const SwitchRecord& event : events) {
    const std::optional<DeviceId> device = ids.device_of_switch(event.gpu);
    if (!device) continue;
    const auto [entry, is_first] = states.try_emplace(*device);
    DeviceState& state = entry->second;
    if (is_first) state.usable = are_of_one_gpu(events, *device, ids);
    if (!state.usable) continue;

    const bool closes = event.edge == Edge::ends && state.open != nullptr &&
                        state.open->context == event.context && state.open->pid == event.pid;
    const bool unpaired = event.edge == Edge::ends ? !closes : event.edge == Edge::begins && state.open;
    if (unpaired || (!is_first && skips(event, *state.last, *std::prev(&event)))) {
      lost[*device].push_back({state.settled.value_or(event.time), event.time});
      state.open = nullptr;
      state.settled = event.time;
    } else if (closes) {
      trace.turns.push_back({*device, ids.process(event.pid), event.context, {state.open->time, event.time}});
      state.open = nullptr;
      state.settled = event.time;
    }
    if (event.edge == Edge::begins) {
      state.open = &event;
      state.settled = event.time;
    }
    state.last = &event;
  }
  Time last_end = Time::min();
  for (const Op& op : trace.ops) last_end = std::max(last_end, op.ran.end);
  for (const auto& [device, state] : states) {
    if (records.switches_outlast_ops && state.open != nullptr && state.open->time < last_end)
      trace.turns.push_back(
          {device, ids.process(state.open->pid), state.open->context, {state.open->time, last_end}});
  }
  return lost;
}

// The stretches under each key are in order.
template <class Key>
bool overlaps(const std::map<Key, std::vector<Interval>>& stretches, const Key& key, const Interval& ran) {
  const auto found = stretches.find(key);
  if (found == stretches.end()) return false;
  const auto next = std::ranges::upper_bound(found->second, ran.start, {}, &Interval::end);
  return next != found->second.end() && next->start < ran.end;
}

// A kernel executes during its context's turns, and its gaps are the rest of `ran`. A kernel is left out
// unless it starts and ends in such a turn and no event was lost in between: otherwise the turns are not its
// own (under MPS they are the server's), or not all there.
void add_executing_times(Trace& trace, const LostSwitches& lost) {
  std::map<std::tuple<DeviceId, ProcessId, std::uint32_t>, std::vector<Interval>> contexts;
  for (const Turn& turn : trace.turns)
    contexts[{turn.device, turn.process, turn.context}].push_back(turn.held);
  for (auto& [context, turns] : contexts) std::ranges::sort(turns);

  for (Op& op : trace.ops) {
    if (op.kind != OpKind::kernel) continue;
    const Stream& stream = trace.streams[op.stream];
    const auto context = contexts.find({stream.device, stream.process, stream.context});
    if (context == contexts.end() || overlaps(lost, stream.device, op.ran)) continue;
    // A turn of this process in an unknown context, 0, may be the kernel's own.
    if (stream.context != 0 && overlaps(contexts, {stream.device, stream.process, 0}, op.ran)) continue;

    const std::vector<Interval>& turns = context->second;
    const auto first = std::ranges::lower_bound(turns, op.ran.start, {}, &Interval::end);
    const auto last = std::ranges::lower_bound(turns, op.ran.end, {}, &Interval::end);
    if (last == turns.end() || first->start > op.ran.start || last->start > op.ran.end) continue;

    const OpId id = trace.ops.id_of(op);
    Nanos executing = op.ran.length();
    for (auto turn = first; turn != last; ++turn) {
      const Interval off{turn->end, std::next(turn)->start};
      if (off.length() == Nanos{0}) continue;
      trace.gaps.push_back({id, off});
      executing -= off.length();
    }
    op.executing = executing;
  }
}

}  // namespace

void add_turns(Records& records, IdMap& ids) {
  if (records.switches.empty()) return;
  Trace& trace = records.trace;
  const LostSwitches lost = pair_switches(records, ids);
  if (trace.turns.empty()) return;
  renumber_contexts(trace.turns, trace);
  widen_to_kernels(trace.turns, trace);
  add_executing_times(trace, lost);
  trace.counters[counter::kernels_outside_turns] = std::ranges::count_if(
      trace.ops, [](const Op& op) { return op.kind == OpKind::kernel && !op.executing; });
}

}  // namespace gpuwait::joining
