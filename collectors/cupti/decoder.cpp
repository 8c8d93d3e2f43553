#include "collectors/cupti/decoder.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "collectors/cupti/later_records.hpp"
#include "collectors/cupti/library.hpp"
#include "collectors/cupti/versions.hpp"
#include "collectors/spool/op_names.hpp"
#include "trace/call_names.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t most_half_ranges = 65536;
constexpr std::size_t most_open_ranges_told = 256;

// Later versions of CUPTI add fields to the end of a record, so these are read as its first part.
template <class Record>
const Record& as(const CUpti_Activity* record) {
  return *reinterpret_cast<const Record*>(record);
}

Shape shape_of(const CUpti_ActivityKernel9& kernel) {
  const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  return {.grid = {size(kernel.gridX), size(kernel.gridY), size(kernel.gridZ)},
          .block = {size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)},
          .registers = int{kernel.registersPerThread},
          .shared_memory = kernel.staticSharedMemory + kernel.dynamicSharedMemory,
          .carveout = static_cast<int>(kernel.sharedMemoryExecuted),
          .cluster = std::max(kernel.clusterX * kernel.clusterY * kernel.clusterZ, 1U),
          .cooperative = kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE};
}

std::string_view text(const char* name) { return name == nullptr ? "" : name; }

// CUPTI has a zero for a time that it could not take.
bool has_times(const auto& record) { return record.start != 0 && record.end >= record.start; }

StreamActivity stream_of(const CUpti_ActivityStream& record) {
  StreamActivity stream{.key = {record.contextId, record.streamId},
                        .priority = static_cast<int>(record.priority)};
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT) stream.kind = StreamKind::blocking;
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING) stream.kind = StreamKind::non_blocking;
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL) stream.kind = StreamKind::legacy_default;
  return stream;
}

ContextActivity context_of(const CUpti_ActivityContext3& record, std::uint32_t version) {
  const bool is_green = version >= cupti_version::v12_6 && record.isGreenContext != 0;
  return {.context = record.contextId,
          .parent = is_green ? record.parentContextId : record.contextId,
          .device = record.deviceId,
          .default_stream = record.nullStreamId,
          .sms = is_green ? record.numMultiprocessors : 0U};
}

std::pair<CallKind, std::string_view> meaning_of(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return {CallKind::module_load, "JIT compilation"};
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
      return {CallKind::module_load, "module loading"};
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return {CallKind::module_load, "lazy function loading"};
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL:
      return {CallKind::queue_full, "command buffer full"};
    default:
      return {CallKind::profiler, "CUPTI's own work"};
  }
}

}  // namespace

template <class Record>
void CuptiDecoder::add_op(const Record& record, GpuActivity op) {
  op.correlation = record.correlationId;
  if constexpr (requires { record.channelID; }) {
    op.channel = record.channelID;
    op.node = record.graphNodeId;
  }
  op.start = Nanos(+record.start);
  op.end = Nanos(+record.end);
  op.device = record.deviceId;
  op.stream = {record.contextId, record.streamId};
  (has_times(record) ? activity_.ops : activity_.unfinished).push_back(op);
  activity_.ops_without_times += has_times(record) ? 0 : 1;
}

template <class Record>
void CuptiDecoder::add_copy(const Record& record) {
  const CopyDirection direction = direction_of_copy(record.copyKind);
  GpuActivity op{.kind = OpKind::copy,
                 .name = intern(name_of_copy(direction)),
                 .bytes = static_cast<std::int64_t>(record.bytes),
                 .direction = direction};
  const auto either = [&](CUpti_ActivityMemoryKind kind) {
    return record.srcKind == kind || record.dstKind == kind;
  };
  if (either(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) || !either(CUPTI_ACTIVITY_MEMORY_KIND_UNKNOWN)) {
    op.pageable = either(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
  }
  add_op(record, op);
}

void CuptiDecoder::add_kernel(const CUpti_ActivityKernel9& kernel) {
  GpuActivity op{.kind = OpKind::kernel, .name = intern(text(kernel.name)), .shape = shape_of(kernel)};
  if (version_ >= cupti_version::v13_1) {
    later_cupti::KernelTail tail{};
    std::memcpy(&tail, &kernel + 1, sizeof tail);
    // It is also 0 where CUPTI does not know it.
    if (tail.priority != 0) op.priority = static_cast<std::int8_t>(tail.priority);
  }
  add_op(kernel, op);
}

void CuptiDecoder::add_memory_counter(const CUpti_ActivityUnifiedMemoryCounter3& counter) {
  if (!has_times(counter)) return;
  const Nanos start(+counter.start);
  const Nanos end(+counter.end);
  CopyDirection direction = CopyDirection::between_devices;
  switch (counter.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      activity_.faults.push_back({counter.srcId, start, end});
      return;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      direction = CopyDirection::to_device;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      direction = CopyDirection::to_host;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      break;
    default:
      return;
  }
  activity_.ops.push_back({.kind = OpKind::copy,
                           .name = intern(migration_name),
                           .start = start,
                           .end = end,
                           .bytes = static_cast<std::int64_t>(counter.value),
                           .device = direction == CopyDirection::to_host ? counter.srcId : counter.dstId,
                           .direction = direction,
                           .is_migration = true});
}

template <class Record>
void CuptiDecoder::add_host_run(const Record& record) {
  if (has_times(record)) {
    activity_.host_runs.push_back({record.correlation,
                                   record.thread,
                                   {record.context, record.stream},
                                   Nanos(record.start),
                                   Nanos(record.end)});
  }
}

// A buffer has one thread's calls in order, so the call before in it is the thread's previous one.
bool CuptiDecoder::continue_poll(const CallActivity& query) {
  if (activity_.calls.size() <= calls_of_earlier_buffers_) return false;
  CallActivity& before = activity_.calls.back();
  if (before.poll.queries == 0 || before.thread != query.thread || query.start < before.end ||
      !before.poll.goes_on_after(query.start - before.end))
    return false;
  before.poll.add(query.poll);
  before = {query.correlation, query.thread, before.start, query.end, query.name, query.failed, before.poll};
  return true;
}

void CuptiDecoder::add_call(const CUpti_ActivityAPI& call) {
  if (!has_times(call)) return;
  const bool driver = call.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  if (kept_calls_) {
    const auto& kept = driver ? kept_calls_->driver : kept_calls_->runtime;
    if (call.cbid >= kept.size() || !kept[call.cbid]) return;
  }
  CallActivity added{.correlation = call.correlationId,
                     .thread = call.threadId,
                     .start = Nanos(+call.start),
                     .end = Nanos(+call.end),
                     .name = intern(CuptiLibrary::get().call_name(
                         driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, call.cbid)),
                     .failed = call.returnValue != 0};
  if (is_query_[added.name]) {
    added.poll = Poll::of_one(added.failed ? Poll::Answer::not_done : Poll::Answer::done);
    if (continue_poll(added)) return;
  }
  activity_.calls.push_back(added);
}

// A range's two markers can arrive in either order, and only the opening one has its name.
void CuptiDecoder::add_marker(const CUpti_ActivityMarker2& marker) {
  const bool opens = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  if (!opens && (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) == 0) return;
  const Marker half{.name = std::string(opens ? text(marker.name) : ""),
                    .thread = marker.objectId.pt.threadId,
                    .time = Nanos(+marker.timestamp),
                    .opens = opens};
  const auto [other, first] = half_ranges_.try_emplace(+marker.id, half);
  // Ids rise, so this forgets the oldest of the ranges that a program never closes.
  if (first && half_ranges_.size() > most_half_ranges) half_ranges_.erase(half_ranges_.begin());
  if (first) return;
  const Marker& opening = opens ? half : other->second;
  const Marker& closing = opens ? other->second : half;
  if (opening.time != Nanos::zero() && closing.time >= opening.time) {
    activity_.ranges.push_back({intern(opening.name), opening.thread, opening.time, closing.time});
  }
  half_ranges_.erase(other);
}

void CuptiDecoder::add_overhead(const CUpti_ActivityOverhead3& overhead) {
  // CUPTI allocates it, and leaves it to its client.
  if (version_ >= cupti_version::v12_4) std::free(overhead.overheadData);
  if (!has_times(overhead)) return;
  const auto [kind, name] = meaning_of(overhead.overheadKind);
  OverheadActivity& added = activity_.overheads.emplace_back(OverheadActivity{
      .kind = kind, .name = intern(name), .start = Nanos(+overhead.start), .end = Nanos(+overhead.end)});
  if (overhead.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD) added.thread = +overhead.objectId.pt.threadId;
}

std::uint32_t CuptiDecoder::intern(std::string_view name) {
  if (const auto found = name_ids_.find(name); found != name_ids_.end()) return found->second;
  const auto id = static_cast<std::uint32_t>(activity_.names.size());
  name_ids_.emplace(name, id);
  activity_.names.push_back(demangle(std::string(name)));
  is_query_.push_back(kind_of_call(name) == CallKind::poll);
  return id;
}

void CuptiDecoder::add(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      add_kernel(as<CUpti_ActivityKernel9>(record));
      break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      add_memory_counter(as<CUpti_ActivityUnifiedMemoryCounter3>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      add_copy(as<CUpti_ActivityMemcpy6>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      add_copy(as<CUpti_ActivityMemcpyPtoP4>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& set = as<CUpti_ActivityMemset4>(record);
      add_op(set, {.kind = OpKind::memset,
                   .name = intern(memset_name),
                   .bytes = static_cast<std::int64_t>(set.bytes)});
      break;
    }
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: {
      const auto& graph = as<CUpti_ActivityGraphTrace2>(record);
      add_op(graph, {.kind = OpKind::graph, .name = intern("graph " + std::to_string(graph.graphId))});
      break;
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      add_call(as<CUpti_ActivityAPI>(record));
      break;
    case CUPTI_ACTIVITY_KIND_MARKER:
      add_marker(as<CUpti_ActivityMarker2>(record));
      break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      add_overhead(as<CUpti_ActivityOverhead3>(record));
      break;
    case CUPTI_ACTIVITY_KIND_STREAM:
      activity_.streams.push_back(stream_of(as<CUpti_ActivityStream>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
      activity_.contexts.push_back(context_of(as<CUpti_ActivityContext3>(record), version_));
      break;
    case CUPTI_ACTIVITY_KIND_DEVICE: {
      const auto& device = as<CUpti_ActivityDevice5>(record);
      activity_.devices.push_back(
          {device.id, intern(text(device.name)), std::bit_cast<std::array<char, 16>>(device.uuid)});
      break;
    }
    default:
      add_later(record);
      break;
  }
}

void CuptiDecoder::add_later(const CUpti_Activity* record) {
  using namespace later_cupti;
  const auto kind = static_cast<int>(record->kind);
  if (kind == host_launch) add_host_run(as<HostLaunch>(record));
  if (kind == graph_host_node) add_host_run(as<GraphHostNode>(record));
  if (kind == green_context) {
    const auto& green = as<GreenContext>(record);
    activity_.contexts.push_back({.context = green.context, .parent = green.parent, .device = green.device});
  }
  if (kind == context_switch) {
    const auto& event = as<ContextSwitch>(record);
    if (event.time != 0 &&
        (event.operation == ContextSwitch::begins || event.operation == ContextSwitch::ends))
      activity_.switches.push_back(
          {event.context, event.operation == ContextSwitch::begins, Nanos(event.time)});
  }
}

void CuptiDecoder::decode(std::span<std::uint8_t> buffer) {
  if (buffer.empty()) return;
  calls_of_earlier_buffers_ = activity_.calls.size();
  CUpti_Activity* record = nullptr;
  CUptiResult status = CUPTI_SUCCESS;
  while ((status = CuptiLibrary::get().next_record(buffer.data(), buffer.size(), &record)) == CUPTI_SUCCESS)
    add(record);
  // Anything but the buffer's end means that its rest cannot be read: at least one record is lost.
  if (status != CUPTI_ERROR_MAX_LIMIT_REACHED) ++activity_.records_dropped;
}

Activity CuptiDecoder::take() {
  for (const auto& [id, half] : half_ranges_) {
    if (activity_.open_ranges.size() == most_open_ranges_told) break;
    if (half.opens) activity_.open_ranges.push_back({intern(half.name), half.thread, half.time, half.time});
  }
  stalls_.mark(activity_, [this](std::string_view name) { return intern(name); });
  name_ids_.clear();
  is_query_.clear();
  return std::exchange(activity_, {});
}

}  // namespace gpuwait
