#include "collectors/import/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace gpuwait::importing {
namespace {

using Notes = std::vector<std::string>;

std::string share(std::size_t part, std::size_t whole) {
  return part == whole ? "its" : fmt::format("{} of its {}", part, whole);
}

// None of this can hold up work that has its GPU to itself.
void note_streams(const Trace& trace, Notes& notes) {
  std::set<StreamId> busy;
  for (const Op& op : trace.ops) busy.insert(op.stream);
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
      lacks_priority = lacks_priority || !stream->priority;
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
  if (shared) {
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

}  // namespace

void add_notes(Trace& trace, bool gpus_matched_by_number) {
  Notes& notes = trace.provenance.notes;
  if (gpus_matched_by_number) {
    notes.emplace_back(
        "The file does not say which GPU each process used, so GPUs are matched by number. That "
        "is wrong if the processes had different CUDA_VISIBLE_DEVICES.");
  }
  note_streams(trace, notes);
  note_calls(trace, notes);
  note_turns(trace, notes);
  if (std::ranges::any_of(trace.ops, [](const Op& op) { return op.kind == OpKind::graph; })) {
    notes.emplace_back(
        "Graphs were traced whole, so their kernels are not shown. Record them with nsys profile "
        "--cuda-graph-trace=node.");
  }
}

}  // namespace gpuwait::importing
