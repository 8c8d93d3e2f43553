#include "collectors/record/process_assembler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "collectors/cupti/wire.hpp"
#include "trace/call_names.hpp"

namespace gpuwait {
namespace {

const std::string& name_in(const Activity& activity, std::uint32_t name) {
  wire::need(name < activity.names.size());
  return activity.names[name];
}

}  // namespace

void ProcessFacts::add(const SpoolChunk& chunk) {
  const Activity& activity = chunk.activity;
  ++chunks;
  clock.insert(clock.end(), activity.clock.begin(), activity.clock.end());
  described.insert(described.end(), chunk.devices.begin(), chunk.devices.end());
  for (const DeviceActivity& device : activity.devices) {
    devices[device.device] = {.ordinal = static_cast<int>(device.device),
                              .name = name_in(activity, device.name),
                              .uuid = uuid_text(device.uuid)};
  }
  for (const ContextActivity& context : activity.contexts) contexts[context.context] = context;
  for (const StreamActivity& stream : activity.streams) streams[stream.key] = stream;
  if (!chunk.problem.empty()) problem = chunk.problem;
  ended = chunk.last;
}

ProcessAssembler::ProcessAssembler(const ProcessFacts& facts, Process process) : facts_(&facts) {
  if (!facts.clock.empty()) clock_.emplace(facts.clock);
  trace_.processes.add(std::move(process));
  for (const char* name : {counter::records_dropped, counter::ops_without_times, counter::ops_without_launch,
                           counter::ops_before_launch}) {
    trace_.counters[name] = 0;
  }
}

// Absent if the system's clock was set back meanwhile.
std::optional<Interval> ProcessAssembler::on_host(Nanos start, Nanos end) const {
  if (!clock_) return std::nullopt;
  const Interval interval{clock_->to_host(start), clock_->to_host(end)};
  return interval.start <= interval.end ? std::optional(interval) : std::nullopt;
}

DeviceId ProcessAssembler::device_id(std::uint32_t device) {
  if (const auto found = devices_.find(device); found != devices_.end()) return found->second;
  const auto listed = facts_->devices.find(device);
  Device row = listed == facts_->devices.end() ? Device{.ordinal = static_cast<int>(device)} : listed->second;
  for (const SpoolDevice& described : facts_->described) {
    const std::string uuid = uuid_text(described.uuid);
    if (row.uuid.empty() ? row.ordinal != described.ordinal : row.uuid != uuid) continue;
    row = {.ordinal = described.ordinal,
           .name = std::string(described.name.begin(), std::ranges::find(described.name, '\0')),
           .uuid = uuid,
           .limits = described.limits};
    trace_.processes[ProcessId{}].mps = described.mps;
    trace_.provenance.versions["cuda_driver"] = cuda_version_text(described.cuda_version);
  }
  return devices_[device] = trace_.devices.add(row);
}

StreamId ProcessAssembler::stream_id(StreamKey key, std::uint32_t device) {
  const auto context = facts_->contexts.find(key.context);
  const bool known = context != facts_->contexts.end();
  // Records name a green context's stream now by that context, now by its parent.
  const StreamKey rooted{known ? context->second.parent : key.context, key.stream};
  if (const auto found = streams_.find(rooted); found != streams_.end()) return found->second;

  Stream stream{.device = device_id(device),
                .context = rooted.context,
                .name = std::to_string(key.stream),
                .number = key.stream};
  if (known && context->second.default_stream == key.stream) {
    stream.priority = 0;
    stream.kind = StreamKind::legacy_default;
  }
  for (const StreamKey& spelling : {rooted, key}) {
    const auto made = facts_->streams.find(spelling);
    if (made == facts_->streams.end()) continue;
    stream.priority = made->second.priority;
    if (!stream.kind) stream.kind = made->second.kind;
  }
  return streams_[rooted] = trace_.streams.add(stream);
}

void ProcessAssembler::add(const Activity& activity) {
  const auto name = [&](std::uint32_t index) { return names_(name_in(activity, index)); };
  trace_.counters[counter::records_dropped] += activity.records_dropped;
  trace_.counters[counter::ops_without_times] += activity.ops_without_times;
  for (const GpuActivity& seen : activity.ops) {
    const std::optional<Interval> ran = on_host(seen.start, seen.end);
    if (!ran) {
      ++trace_.counters[counter::ops_without_times];
      continue;
    }
    const bool kernel = seen.kind == OpKind::kernel;
    trace_.ops.add({.kind = seen.kind,
                    .name = name(seen.name),
                    .stream = stream_id(seen.stream, seen.device),
                    .shape = kernel ? std::optional(shapes_(seen.shape)) : std::nullopt,
                    .channel = seen.channel,
                    .bytes = kernel ? std::nullopt : std::optional(seen.bytes),
                    .ran = *ran,
                    .correlation = seen.correlation,
                    .pageable = seen.pageable,
                    .in_graph = seen.node != 0,
                    .direction = seen.direction});
  }
  for (const CallActivity& call : activity.calls) {
    if (const auto ran = on_host(call.start, call.end))
      calls_.push_back(
          {call.correlation, *ran, call.thread, names_(plain_call_name(name_in(activity, call.name)))});
  }
  for (const OverheadActivity& overhead : activity.overheads) {
    if (const auto ran = on_host(overhead.start, overhead.end))
      trace_.calls.add(
          {.kind = overhead.kind, .name = name(overhead.name), .thread = overhead.thread, .ran = *ran});
  }
  for (const RangeActivity& range : activity.ranges) {
    if (const auto open = on_host(range.start, range.end))
      trace_.ranges.push_back({.name = name(range.name), .thread = range.thread, .open = *open});
  }
  links_.insert(links_.end(), activity.links.begin(), activity.links.end());
}

void ProcessAssembler::join_launches() {
  for (Op& op : trace_.ops) {
    const auto call = std::ranges::lower_bound(calls_, op.correlation, {}, &HostCall::correlation);
    if (call == calls_.end() || call->correlation != op.correlation) {
      ++trace_.counters[counter::ops_without_launch];
      continue;
    }
    op.launch = call->ran;
    op.thread = call->thread;
    op.call = call->name;
    if (op.ran.start < call->ran.start) ++trace_.counters[counter::ops_before_launch];
  }
}

void ProcessAssembler::join_calls() {
  std::ranges::stable_sort(links_, {}, &LinkActivity::correlation);
  std::unordered_map<std::uint64_t, CallId> records;
  // In the order of their correlation ids, an event's record comes before the waits for it.
  for (const HostCall& seen : calls_) {
    const std::optional<CallKind> kind = kind_of_call(trace_.names[seen.name]);
    if (!kind) continue;
    const CallId id =
        trace_.calls.add({.kind = *kind, .name = seen.name, .thread = seen.thread, .ran = seen.ran});
    const auto link = std::ranges::lower_bound(links_, seen.correlation, {}, &LinkActivity::correlation);
    if (link == links_.end() || link->correlation != seen.correlation || is_memory_call(*kind)) continue;

    if (const std::optional<StreamKey> stream = link->stream;
        stream && kind != CallKind::device_sync && kind != CallKind::event_sync) {
      if (const auto context = facts_->contexts.find(stream->context); context != facts_->contexts.end())
        trace_.calls[id].stream = stream_id(*stream, context->second.device);
    }
    const std::optional<std::uint64_t> event = link->event;
    if (!event) continue;
    if (kind == CallKind::event_record) {
      records[*event] = id;
    } else if (const auto record = records.find(*event);
               record != records.end() && (kind == CallKind::stream_wait || kind == CallKind::event_sync)) {
      trace_.calls[id].record = record->second;
    }
  }
}

Trace ProcessAssembler::finish() {
  if (trace_.ops.empty()) return {.counters = trace_.counters};
  // A runtime call and the driver's call inside it share an id. The outer one is what the program made.
  std::ranges::sort(calls_, {},
                    [](const HostCall& call) { return std::pair(call.correlation, call.ran.start); });
  calls_.erase(std::ranges::unique(calls_, {}, &HostCall::correlation).begin(), calls_.end());
  join_launches();
  join_calls();
  return std::move(trace_);
}

}  // namespace gpuwait
