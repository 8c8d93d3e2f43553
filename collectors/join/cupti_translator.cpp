#include "collectors/join/cupti_translator.hpp"

#include <utility>

#include "collectors/cupti/wire.hpp"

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

void CuptiTranslator::add_op(const GpuActivity& seen, const Activity& activity) {
  const std::optional<Interval> ran = on_host(seen.start, seen.end);
  if (!ran) {
    ++records_->trace.counters[counter::ops_without_times];
    return;
  }
  const bool kernel = seen.kind == OpKind::kernel;
  records_->trace.ops.add(
      {.kind = seen.kind,
       .name = names_(name_in(activity, seen.name)),
       .stream = records_->place_id({pid_, seen.device, root_of(seen.stream.context), seen.stream.stream}),
       .shape = kernel ? std::optional(shapes_(seen.shape)) : std::nullopt,
       .channel = seen.channel,
       .bytes = kernel ? std::nullopt : std::optional(seen.bytes),
       .ran = *ran,
       .correlation = seen.correlation,
       .pageable = seen.pageable,
       .in_graph = seen.node != 0,
       .direction = seen.direction});
}

// A link does not name its device, so its stream is of use only if its context is known.
void CuptiTranslator::add_link(const LinkActivity& link) {
  Place place{.pid = pid_};
  if (const auto context = link.stream ? contexts_.find(link.stream->context) : contexts_.end();
      context != contexts_.end()) {
    place = {pid_, context->second.device, context->second.parent, link.stream->stream};
  }
  records_->syncs.push_back(
      {.place = records_->place_id(place), .correlation = link.correlation, .event = link.event});
}

void CuptiTranslator::add(const Activity& activity) {
  const auto name = [&](const auto& record) { return names_(name_in(activity, record.name)); };
  records_->trace.counters[counter::records_dropped] += activity.records_dropped;
  records_->trace.counters[counter::ops_without_times] += activity.ops_without_times;
  for (const GpuActivity& seen : activity.ops) add_op(seen, activity);
  for (const LinkActivity& link : activity.links) add_link(link);
  for (const CallActivity& call : activity.calls) {
    if (const auto ran = on_host(call.start, call.end)) {
      records_->calls.push_back({records_->api(name_in(activity, call.name)), pid_, call.thread,
                                 call.correlation, *ran, call.failed});
    }
  }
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
