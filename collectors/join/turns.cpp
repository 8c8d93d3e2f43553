#include "collectors/join/turns.hpp"

#include <algorithm>
#include <iterator>
#include <set>

namespace gpuwait::importing {
namespace {

using Edge = SwitchRecord::Edge;

// Whether events are missing just before this one. Their numbers wrap, and may be shared by all GPUs.
bool skips(const SwitchRecord& event, const SwitchRecord& last_here, const SwitchRecord& last_anywhere) {
  if (!event.sequence || !last_here.sequence) return false;
  return *event.sequence > *last_here.sequence + 1 && *event.sequence - 1 != last_anywhere.sequence;
}

// Two GPUs' events would interleave on one device if the file does not say which GPU a process used.
bool are_of_one_gpu(const std::vector<SwitchRecord>& events, DeviceId device, const Roster& roster) {
  std::set<Number> gpus;
  for (const SwitchRecord& event : events) gpus.insert(event.gpu);
  return std::ranges::count_if(gpus, [&](Number gpu) { return roster.device_of_switch(gpu) == device; }) == 1;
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

struct DeviceState {
  bool usable = false;
  const SwitchRecord* last = nullptr;
  const SwitchRecord* open = nullptr;  // the start of the turn in progress
  std::optional<Time> settled;         // before this, each moment is accounted for or marked blind
};

}  // namespace

Turns pair_switches(std::vector<SwitchRecord> events, const Trace& trace, Roster& roster) {
  std::ranges::stable_sort(events, {}, [](const SwitchRecord& e) { return std::pair(e.time, e.sequence); });
  Turns turns;
  std::map<DeviceId, DeviceState> states;
  for (const SwitchRecord& event : events) {
    const std::optional<DeviceId> device = roster.device_of_switch(event.gpu);
    if (!device) continue;
    const auto [entry, is_first] = states.try_emplace(*device);
    DeviceState& state = entry->second;
    if (is_first) state.usable = are_of_one_gpu(events, *device, roster);
    if (!state.usable) continue;

    const bool closes = event.edge == Edge::ends && state.open != nullptr &&
                        state.open->context == event.context && state.open->pid == event.pid;
    const bool unpaired = event.edge == Edge::ends ? !closes : event.edge == Edge::begins && state.open;
    if (unpaired || (!is_first && skips(event, *state.last, *std::prev(&event)))) {
      turns.blind[*device].push_back({state.settled.value_or(event.time), event.time});
      state.open = nullptr;
      state.settled = event.time;
    } else if (closes) {
      turns.whole.push_back(
          {*device, roster.process(event.pid), event.context, {state.open->time, event.time}});
      state.open = nullptr;
      state.settled = event.time;
    }
    if (event.edge == Edge::begins) {
      state.open = &event;
      state.settled = event.time;
    }
    state.last = &event;
  }
  renumber_contexts(turns.whole, trace);
  return turns;
}

}  // namespace gpuwait::importing
