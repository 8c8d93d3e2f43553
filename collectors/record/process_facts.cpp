#include "collectors/record/process_facts.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

// The driver's description is preferred to CUPTI's. It also tells of MPS and of its own version.
Device device_of(const ProcessFacts& facts, std::int64_t number, Trace& trace) {
  const auto listed = facts.devices.find(number);
  Device row = listed == facts.devices.end() ? Device{.ordinal = static_cast<int>(number)} : listed->second;
  for (const SpoolDevice& described : facts.described) {
    const std::string uuid = uuid_text(described.uuid);
    if (row.uuid.empty() ? row.ordinal != described.ordinal : row.uuid != uuid) continue;
    row = {.ordinal = described.ordinal,
           .name = std::string(described.name.begin(), std::ranges::find(described.name, '\0')),
           .uuid = uuid,
           .limits = described.limits};
    trace.processes[ProcessId{}].mps = described.mps;
    trace.provenance.versions["cuda_driver"] = cuda_version_text(described.cuda_version);
  }
  return row;
}

}  // namespace

void ProcessFacts::add(const SpoolChunk& chunk) {
  const Activity& activity = chunk.activity;
  ++chunks;
  ops += activity.ops.size();
  calls += activity.calls.size();
  clock.insert(clock.end(), activity.clock.begin(), activity.clock.end());
  described.insert(described.end(), chunk.devices.begin(), chunk.devices.end());
  for (const DeviceActivity& device : activity.devices) {
    devices[device.device] = {.ordinal = static_cast<int>(device.device),
                              .name = joining::name_in(activity, device.name),
                              .uuid = uuid_text(device.uuid)};
  }
  for (const ContextActivity& context : activity.contexts) contexts[context.context] = context;
  for (const StreamActivity& stream : activity.streams) streams[stream.key] = stream;
  if (!chunk.problem.empty()) problem = chunk.problem;
  ended = chunk.last;
}

void ProcessFacts::describe_hardware(joining::Records& records,
                                     const joining::CuptiTranslator& translator) const {
  const joining::Pid pid = records.trace.processes[ProcessId{}].pid;
  for (const auto& [id, context] : contexts) {
    records.streams[{pid, context.parent, context.default_stream}] = {0, StreamKind::legacy_default};
  }
  for (const auto& [key, made] : streams) {
    joining::StreamTraits& traits = records.streams[{pid, translator.root_of(key.context), key.stream}];
    traits.priority = made.priority;
    if (!traits.kind) traits.kind = made.kind;
  }
  records.find_gpu = [this, &records](joining::Pid /*pid*/, std::int64_t number) {
    return joining::Gpu{.device = device_of(*this, number, records.trace)};
  };
}

}  // namespace gpuwait
