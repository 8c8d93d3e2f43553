#include "collectors/cupti_decoder.hpp"

#include <utility>

#include "collectors/cupti_library.hpp"
#include "collectors/op_names.hpp"

namespace gpuwait {
namespace {

// Later versions of CUPTI add fields to the end of a record, so these are read as its first part.
template <class Record>
const Record& as(const CUpti_Activity* record) {
  return *reinterpret_cast<const Record*>(record);
}

Shape shape_of(const CUpti_ActivityKernel10& kernel) {
  const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  return {.grid = {size(kernel.gridX), size(kernel.gridY), size(kernel.gridZ)},
          .block = {size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)},
          .registers = int{kernel.registersPerThread},
          .shared_memory = kernel.staticSharedMemory + kernel.dynamicSharedMemory,
          .carveout = static_cast<int>(kernel.sharedMemoryExecuted)};
}

std::string_view text(const char* name) { return name == nullptr ? "" : name; }

}  // namespace

template <class Record>
void CuptiDecoder::add_op(const Record& record, GpuActivity op) {
  if (record.start == 0 || record.end < record.start) {
    ++activity_.ops_without_times;
    return;
  }
  op.correlation = record.correlationId;
  op.channel = record.channelID;
  op.node = record.graphNodeId;
  op.start = Nanos(+record.start);
  op.end = Nanos(+record.end);
  activity_.ops.push_back(op);
}

// A range's two markers can arrive in either order, and only the first has its name.
void CuptiDecoder::add_marker(std::uint32_t id, const RangeActivity& half, bool opens) {
  const auto [other, first] = half_ranges_.try_emplace(id, half);
  if (first) return;
  RangeActivity range = opens ? half : other->second;
  range.end = opens ? other->second.end : half.end;
  // A marker whose time CUPTI could not take has a zero.
  if (range.start != Nanos::zero() && range.end >= range.start) activity_.ranges.push_back(range);
  half_ranges_.erase(other);
}

std::uint32_t CuptiDecoder::intern(std::string_view name) {
  if (const auto found = name_ids_.find(name); found != name_ids_.end()) return found->second;
  const auto id = static_cast<std::uint32_t>(activity_.names.size());
  name_ids_.emplace(name, id);
  activity_.names.push_back(demangle(std::string(name)));
  return id;
}

void CuptiDecoder::decode(std::span<std::uint8_t> buffer) {
  const CuptiLibrary& cupti = CuptiLibrary::get();
  CUpti_Activity* record = nullptr;
  while (!buffer.empty()) {
    const CUptiResult status = cupti.next_record(buffer.data(), buffer.size(), &record);
    if (status != CUPTI_SUCCESS) {
      // Anything but the buffer's end means that its rest cannot be read: at least one record is lost.
      if (status != CUPTI_ERROR_MAX_LIMIT_REACHED) ++activity_.records_dropped;
      return;
    }
    switch (record->kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
        const auto& kernel = as<CUpti_ActivityKernel10>(record);
        add_op(kernel,
               {.kind = OpKind::kernel, .name = intern(text(kernel.name)), .shape = shape_of(kernel)});
        break;
      }
      case CUPTI_ACTIVITY_KIND_MEMCPY: {
        const auto& copy = as<CUpti_ActivityMemcpy6>(record);
        add_op(copy, {.kind = OpKind::copy,
                      .name = intern(copy_name(copy.copyKind)),
                      .bytes = static_cast<std::int64_t>(copy.bytes)});
        break;
      }
      case CUPTI_ACTIVITY_KIND_MEMSET: {
        const auto& set = as<CUpti_ActivityMemset4>(record);
        add_op(set, {.kind = OpKind::memset,
                     .name = intern(memset_name),
                     .bytes = static_cast<std::int64_t>(set.bytes)});
        break;
      }
      case CUPTI_ACTIVITY_KIND_RUNTIME: {
        const auto& call = as<CUpti_ActivityAPI>(record);
        if (call.start == 0 || call.end < call.start) break;
        activity_.calls.push_back({.correlation = call.correlationId,
                                   .thread = call.threadId,
                                   .start = Nanos(+call.start),
                                   .end = Nanos(+call.end)});
        break;
      }
      case CUPTI_ACTIVITY_KIND_MARKER: {
        const auto& marker = as<CUpti_ActivityMarker2>(record);
        const bool opens = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
        if (!opens && (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) == 0) break;
        const Nanos time(+marker.timestamp);
        add_marker(marker.id,
                   {.name = opens ? intern(text(marker.name)) : 0,
                    .thread = marker.objectId.pt.threadId,
                    .start = time,
                    .end = time},
                   opens);
        break;
      }
      default:
        break;
    }
  }
}

Activity CuptiDecoder::take() {
  // The names stay, because a range that is still open refers to one.
  Activity next{.names = activity_.names};
  return std::exchange(activity_, std::move(next));
}

}  // namespace gpuwait
