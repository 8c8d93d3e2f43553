#include "collectors/record/spool_check.hpp"

#include "collectors/cupti/wire.hpp"
#include "trace/invariants.hpp"

namespace gpuwait {
namespace {

void check_flag(const void* object, std::size_t offset) {
  wire::need(static_cast<const unsigned char*>(object)[offset] <= 1);
}

void check(const bool& flag) { check_flag(&flag, 0); }

// An optional is its value, then a flag.
template <class Value>
void check(const std::optional<Value>& optional) {
  static_assert(sizeof optional == sizeof(Value) + alignof(Value));
  check_flag(&optional, sizeof(Value));
  if constexpr (std::is_same_v<Value, bool>) {
    if (optional) check(*optional);
  }
}

// CUPTI's clock counts from 1970.
void check(Nanos time) { wire::need(-time_limit / 4 <= time && time <= 2 * time_limit); }
void check(Time time) { wire::need(Time{-time_limit / 4} <= time && time <= Time{time_limit / 4}); }

void check_count(std::int64_t count) { wire::need(0 <= count && count <= std::int64_t{1} << 32); }

void check_all(const auto&... members) { (check(members), ...); }

}  // namespace

void check_chunk(const SpoolChunk& chunk) {
  const Activity& activity = chunk.activity;
  check(chunk.last);
  for (const SpoolDevice& device : chunk.devices) check(device.mps);
  for (const GpuActivity& op : activity.ops)
    check_all(op.start, op.end, op.pageable, op.shape.registers, op.shape.shared_memory, op.shape.carveout);
  for (const CallActivity& call : activity.calls) check_all(call.start, call.end, call.failed);
  for (const RangeActivity& range : activity.ranges) check_all(range.start, range.end);
  for (const ClockReading& reading : activity.clock) check_all(reading.other, reading.host);
  for (const LinkActivity& link : activity.links) check_all(link.stream, link.event);
  for (const OverheadActivity& each : activity.overheads) check_all(each.thread, each.start, each.end);
  for (const StreamActivity& stream : activity.streams) check(stream.kind);
  check_count(activity.records_dropped);
  check_count(activity.ops_without_times);
}

}  // namespace gpuwait
