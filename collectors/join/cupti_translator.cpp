#include "collectors/join/cupti_translator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "collectors/spool/wire.hpp"

namespace gpuwait::joining {

const std::string& name_in(const Activity& activity, std::uint32_t name) {
  wire::need(name < activity.names.size());
  return activity.names[name];
}

CuptiTranslator::CuptiTranslator(Records& records, Process process, const std::vector<ClockReading>& clock,
                                 Contexts contexts)
    : records_(&records),
      pid_(process.pid),
      contexts_(std::move(contexts)),
      names_(records.trace.names),
      shapes_(records.trace.shapes) {
  if (!clock.empty()) clock_.emplace(clock);
  records.trace.processes.add(std::move(process));
  records.trace.counters[counter::records_dropped] = 0;
}

// Absent if the system's clock was set back meanwhile.
std::optional<Interval> CuptiTranslator::on_host(Nanos start, Nanos end) const {
  if (!clock_) return std::nullopt;
  const Interval interval{clock_->to_host(start), clock_->to_host(end)};
  return interval.start <= interval.end ? std::optional(interval) : std::nullopt;
}

std::uint32_t CuptiTranslator::root_of(std::uint32_t context) const {
  const auto found = contexts_.find(context);
  return found == contexts_.end() ? context : found->second.parent;
}

void CuptiTranslator::note_partition(StreamKey stream) const {
  const auto found = contexts_.find(stream.context);
  if (found == contexts_.end() || found->second.parent == stream.context) return;
  StreamTraits& traits = records_->streams[{pid_, found->second.parent, stream.stream}];
  traits.partition = stream.context;
  if (found->second.sms > 0) traits.partition_sms = found->second.sms;
}

void CuptiTranslator::add_op(const GpuActivity& seen, const Activity& activity) {
  const std::optional<Interval> ran = on_host(seen.start, seen.end);
  if (!ran) {
    ++records_->trace.counters[counter::ops_without_times];
    return;
  }
  const bool kernel = seen.kind == OpKind::kernel;
  Op op{.kind = seen.kind,
        .priority = seen.priority,
        .is_migration = seen.is_migration,
        .name = names_(name_in(activity, seen.name)),
        .shape = kernel ? std::optional(shapes_(seen.shape)) : std::nullopt,
        .bytes = kernel || seen.kind == OpKind::graph ? std::nullopt : std::optional(seen.bytes),
        .ran = *ran,
        .pageable = seen.pageable,
        .in_graph = seen.node != 0,
        .direction = seen.direction};
  Place place{pid_, seen.device};
  if (!seen.is_migration) {
    place = {pid_, seen.device, root_of(seen.stream.context), seen.stream.stream};
    if (place.context != seen.stream.context) note_partition(seen.stream);
    if (seen.kind != OpKind::graph) op.channel = seen.channel;
    op.correlation = seen.correlation;
  }
  op.stream = records_->place_id(place);
  const OpId id = records_->trace.ops.add(op);
  if (op.in_graph) records_->nodes_of_ops.emplace_back(id, seen.node);
}

// Only ops name their device, so any other record's stream is of use only if its context is known.
StreamId CuptiTranslator::place_of(const std::optional<StreamKey>& stream) {
  const auto context = stream ? contexts_.find(stream->context) : contexts_.end();
  if (!stream || context == contexts_.end()) return records_->place_id({.pid = pid_});
  return records_->place_id({pid_, context->second.device, context->second.parent, stream->stream});
}

void CuptiTranslator::add_link(const LinkActivity& link) {
  records_->syncs.push_back(
      {.place = place_of(link.stream), .correlation = link.correlation, .event = link.event});
}

// A GPU's id among the records is CUPTI's number for it.
void CuptiTranslator::add_hardware(const Activity& activity) {
  for (const FaultActivity& fault : activity.faults) {
    if (const auto served = on_host(fault.start, fault.end))
      records_->faults.push_back({pid_, fault.device, *served});
  }
  for (const ClockActivity& clock : activity.sm_clocks)
    records_->sm_clocks.push_back({clock.device, {{}, clock.since, clock.megahertz, clock.throttle}});
  for (const SwitchActivity& event : activity.switches) {
    const auto context = contexts_.find(event.context);
    if (context == contexts_.end() || !clock_) continue;
    records_->switches.push_back(
        {.edge = event.begins ? SwitchRecord::Edge::begins : SwitchRecord::Edge::ends,
         .time = clock_->to_host(event.time),
         .gpu = context->second.device,
         .pid = pid_,
         .context = context->second.parent});
  }
}

void CuptiTranslator::add_message(const MessageActivity& seen) {
  if (!clock_) return;
  Message message{.kind = seen.kind,
                  .group = names_(fmt::format("{:016x}", seen.communicator)),
                  .bytes = static_cast<std::int64_t>(seen.bytes & INT64_MAX)};
  if (seen.kind == MessageKind::collective) {
    message.sequence = seen.sequence;
  } else {
    message.peer = seen.peer;
  }
  records_->messages.push_back({message, pid_, {}, seen.thread, clock_->to_host(seen.time)});
}

void CuptiTranslator::add(const Activity& activity) {
  const auto name = [&](const auto& record) { return names_(name_in(activity, record.name)); };
  records_->trace.counters[counter::records_dropped] += activity.records_dropped;
  records_->trace.counters[counter::ops_without_times] += activity.ops_without_times;
  for (const GpuActivity& seen : activity.ops) add_op(seen, activity);
  for (const LinkActivity& link : activity.links) add_link(link);
  for (const MessageActivity& message : activity.messages) add_message(message);
  for (const CallActivity& call : activity.calls) {
    if (const auto ran = on_host(call.start, call.end)) {
      records_->calls.push_back({records_->api(name_in(activity, call.name)), pid_, call.thread,
                                 call.correlation, *ran, call.failed, call.poll});
    }
  }
  for (const HostRunActivity& run : activity.host_runs) {
    if (const auto ran = on_host(run.start, run.end))
      records_->host_runs.push_back({place_of(run.stream), run.correlation, run.thread, *ran});
  }
  std::ranges::copy(activity.launches, std::back_inserter(records_->launch_attributes));
  std::ranges::copy(activity.nodes, std::back_inserter(records_->nodes));
  std::ranges::copy(activity.edges, std::back_inserter(records_->edges));
  add_hardware(activity);
  for (const OverheadActivity& overhead : activity.overheads) {
    if (const auto ran = on_host(overhead.start, overhead.end))
      records_->spans.push_back({name(overhead), pid_, overhead.thread, *ran, overhead.kind});
  }
  for (const RangeActivity& range : activity.ranges) {
    if (const auto open = on_host(range.start, range.end))
      records_->spans.push_back({name(range), pid_, range.thread, *open, std::nullopt});
  }
}

}  // namespace gpuwait::joining
