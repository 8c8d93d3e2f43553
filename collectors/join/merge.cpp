#include "collectors/join/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "collectors/join/samples.hpp"
#include "trace/interner.hpp"
#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

// The ids that one table's rows have in another trace.
template <class Id>
class Renumbering {
 public:
  template <class Row, class Place>
  Renumbering(const Table<Id, Row>& rows, Place place) {
    for (const Row& row : rows) ids_.push_back(place(row));
  }
  void operator()(Id& id) const { id = ids_[index_of(id)]; }
  template <template <class> class Optional>
  void operator()(Optional<Id>& id) const {
    if (id) (*this)(*id);
  }
  [[nodiscard]] std::span<const Id> ids() const { return ids_; }

 private:
  std::vector<Id> ids_;
};

template <class Id>
Id after(std::size_t rows, Id id) {
  return static_cast<Id>(rows + index_of(id));
}

Nanos shift_of(const Trace& from, const Trace& into) {
  const std::optional<Origin>& theirs = from.provenance.origin;
  const std::optional<Origin>& ours = into.provenance.origin;
  return theirs && ours ? theirs->zero - ours->zero : Nanos{};
}

std::map<std::int64_t, Interval> extents_by_pid(const Trace& trace) {
  std::map<std::int64_t, Interval> extents;
  for (const Op& op : trace.ops) {
    const std::optional<std::int64_t> pid = trace.processes[trace.streams[op.stream].process].pid;
    Interval& extent = extents.try_emplace(pid.value_or(-1), op.ran).first->second;
    extent = {std::min(extent.start, op.ran.start), std::max(extent.end, op.ran.end)};
  }
  return extents;
}

}  // namespace

bool hold_the_same_work(const Trace& a, const Trace& b) {
  // Containers on one machine have their own names, and number their processes alike.
  if (a.provenance.host && b.provenance.host && a.provenance.host != b.provenance.host) return false;
  const std::map<std::int64_t, Interval> ours = extents_by_pid(a);
  const Nanos shift = shift_of(b, a);
  return std::ranges::any_of(extents_by_pid(b), [&](const auto& theirs) {
    const auto found = ours.find(theirs.first);
    return found != ours.end() && found->second.start <= theirs.second.end + shift &&
           theirs.second.start + shift <= found->second.end;
  });
}

namespace {

DeviceId place_device(Trace& into, Device device, Gpus gpus) {
  for (Device& known : into.devices) {
    // Without a UUID, the number is all there is to go by.
    const bool by_number = known.uuid.empty() || device.uuid.empty();
    if (by_number ? gpus == Gpus::apart || known.ordinal != device.ordinal : known.uuid != device.uuid)
      continue;
    if (!known.limits) known.limits = device.limits;
    return into.devices.id_of(known);
  }
  std::set<int> taken;
  for (const Device& known : into.devices) taken.insert(known.ordinal);
  if (taken.contains(device.ordinal)) {
    for (device.ordinal = 0; taken.contains(device.ordinal);) ++device.ordinal;
  }
  return into.devices.add(std::move(device));
}

// Several files can be windows of one process.
ProcessId place_process(Trace& into, Process process, const std::optional<std::string>& host) {
  if (host && into.provenance.host && host != into.provenance.host) process.name += '@' + *host;
  const auto found = std::ranges::find_if(into.processes, [&](const Process& known) {
    return std::tie(known.name, known.pid, known.mps) == std::tie(process.name, process.pid, process.mps);
  });
  return found == into.processes.end() ? into.processes.add(std::move(process))
                                       : into.processes.id_of(*found);
}

void append_provenance(Provenance& into, const Provenance& from) {
  into.versions.insert(from.versions.begin(), from.versions.end());
  for (const std::string& note : from.notes) {
    if (std::ranges::count(into.notes, note) == 0) into.notes.push_back(note);
  }
  if (from.partial && from.partial != into.partial)
    into.partial = into.partial ? *into.partial + "; " + *from.partial : from.partial;
  std::erase_if(into.evidence, [&](const std::string& kind) { return !from.evidence.contains(kind); });
}

bool share_a_clock(const Trace& a, const Trace& b) {
  const std::optional<Origin>& ours = a.provenance.origin;
  const std::optional<Origin>& theirs = b.provenance.origin;
  if (!ours || !theirs || ours->clock != theirs->clock || !a.points.empty() || !b.points.empty())
    return false;
  const bool same_gpu = std::ranges::any_of(a.devices, [&](const Device& device) {
    return !device.uuid.empty() &&
           std::ranges::find(b.devices, device.uuid, &Device::uuid) != b.devices.end();
  });
  // A boot's clock is one machine's. Every machine has Unix time.
  const bool same_host = ours->clock != Origin::unix_time || same_gpu ||
                         (a.provenance.host && a.provenance.host == b.provenance.host);
  return same_host && abs(shift_of(b, a)) < time_limit / 4;
}

}  // namespace

bool ran_together(const Trace& a, const Trace& b) {
  const auto extent_of = [](const Trace& trace, Nanos shift) {
    Interval extent{Time::max(), Time::min()};
    for (const Op& op : trace.ops)
      extent = {std::min(extent.start, op.ran.start + shift), std::max(extent.end, op.ran.end + shift)};
    return extent;
  };
  return extent_of(a, {}).overlaps(extent_of(b, shift_of(b, a)));
}

bool joins_timeline(const Trace& trace, std::span<const Trace> others) {
  return std::ranges::any_of(others, [&](const Trace& other) { return share_a_clock(other, trace); }) &&
         std::ranges::none_of(others, [&](const Trace& other) { return hold_the_same_work(other, trace); });
}

void append(Trace& into, const Trace& from) { append(into, from, {shift_of(from, into)}, Gpus::by_number); }

void append(Trace& into, const Trace& from, const Retiming& retiming, Gpus gpus) {
  const auto move = [&](Interval& interval) { interval = retiming(interval); };
  const Renumbering name(from.names, Interner(into.names));
  const Renumbering shape(from.shapes, Interner(into.shapes));
  const Renumbering device(from.devices, [&](const Device& row) { return place_device(into, row, gpus); });
  const Renumbering process(
      from.processes, [&](const Process& row) { return place_process(into, row, from.provenance.host); });

  const auto key_of = [](const Stream& row) {
    return std::tuple(row.process, row.device, row.context, row.name);
  };
  std::map<decltype(key_of({})), StreamId> known;
  for (const Stream& row : into.streams) known[key_of(row)] = into.streams.id_of(row);
  const Renumbering stream(from.streams, [&](Stream row) {
    process(row.process);
    device(row.device);
    const auto found = known.find(key_of(row));
    return found == known.end() ? into.streams.add(std::move(row)) : found->second;
  });

  const std::size_t ops = into.ops.size();
  for (Op op : from.ops) {
    name(op.name);
    name(op.step);
    name(op.call);
    stream(op.stream);
    shape(op.shape);
    // A drift changes lengths a little, and an op's gaps and its executing time must still add up.
    if (op.executing) *op.executing += retiming(op.ran).length() - op.ran.length();
    move(op.ran);
    if (op.launch) move(*op.launch);
    into.ops.add(op);
  }
  for (Gap gap : from.gaps) {
    if (Maybe<Nanos>& executing = into.ops[after(ops, gap.op)].executing)
      *executing -= retiming(gap.off).length() - gap.off.length();
    move(gap.off);
    into.gaps.push_back({after(ops, gap.op), gap.off});
  }
  for (Turn turn : from.turns) {
    device(turn.device);
    process(turn.process);
    move(turn.held);
    into.turns.push_back(turn);
  }
  for (NodeEdge edge : from.node_edges) {
    edge.op = after(ops, edge.op);
    if (edge.after) edge.after = after(ops, *edge.after);
    into.node_edges.push_back(edge);
  }
  for (Message message : from.messages) {
    message.op = after(ops, message.op);
    name(message.group);
    into.messages.push_back(message);
  }
  for (PageFault fault : from.page_faults) {
    device(fault.device);
    process(fault.process);
    move(fault.served);
    into.page_faults.push_back(fault);
  }
  for (SmClock clock : from.sm_clocks) {
    device(clock.device);
    clock.since = retiming(clock.since);
    into.sm_clocks.push_back(clock);
  }
  const std::size_t calls = into.calls.size();
  for (Call call : from.calls) {
    name(call.name);
    process(call.process);
    stream(call.stream);
    move(call.ran);
    if (call.record) call.record = after(calls, *call.record);
    into.calls.add(call);
  }
  for (Frame frame : from.frames) {
    name(frame.name);
    process(frame.process);
    move(frame.ran);
    into.frames.push_back(frame);
  }
  for (Range range : from.ranges) {
    name(range.name);
    process(range.process);
    move(range.open);
    into.ranges.push_back(range);
  }
  append_samples(into, from, process.ids(), retiming);
  for (const auto& [counter, count] : from.counters) into.counters[counter] += count;
  append_provenance(into.provenance, from.provenance);
}

Trace merged(std::vector<Trace> traces) {
  std::ranges::stable_sort(
      traces, {}, [](const Trace& trace) { return trace.provenance.origin.value_or(Origin{}).zero; });
  Trace whole = std::move(traces.front());
  for (auto other = traces.begin() + 1; other != traces.end(); ++other) {
    append(whole, *other);
    *other = {};
  }
  return whole;
}

}  // namespace gpuwait
