#include "collectors/record/spool_reader.hpp"

#include <fstream>
#include <string>

#include "collectors/spool/wire.hpp"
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

// A chunk is read as it lay in memory, so a damaged one can hold what its types do not allow. Throws a
// RunError for that, and for numbers with which arithmetic would overflow.
void check_chunk(const SpoolChunk& chunk) {
  const Activity& activity = chunk.activity;
  check_all(chunk.last, chunk.has_page_faults);
  for (const SpoolDevice& device : chunk.devices) check(device.mps);
  for (const GpuActivity& op : activity.ops)
    check_all(op.start, op.end, op.pageable, op.shape.registers, op.shape.shared_memory, op.shape.carveout,
              op.shape.cooperative, op.is_migration);
  for (const CallActivity& call : activity.calls)
    check_all(call.start, call.end, call.failed, call.poll.all_done);
  for (const RangeActivity& range : activity.ranges) check_all(range.start, range.end);
  for (const ClockReading& reading : activity.clock) check_all(reading.other, reading.host);
  for (const LinkActivity& link : activity.links) check_all(link.stream, link.event);
  for (const OverheadActivity& each : activity.overheads) check_all(each.thread, each.start, each.end);
  for (const StreamActivity& stream : activity.streams) check(stream.kind);
  for (const LaunchActivity& launch : activity.launches) check(launch.cooperative);
  for (const NodeActivity& node : activity.nodes) check(node.cooperative);
  for (const HostRunActivity& run : activity.host_runs) check_all(run.start, run.end);
  for (const FaultActivity& fault : activity.faults) check_all(fault.start, fault.end);
  for (const SwitchActivity& event : activity.switches) check_all(event.begins, event.time);
  for (const ClockActivity& clock : activity.sm_clocks) check(clock.since);
  for (const MessageActivity& message : activity.messages) {
    check(message.time);
    wire::need(message.kind <= MessageKind::receive);
  }
  for (const GpuActivity& op : activity.ops) wire::need(!op.is_migration || op.node == 0);
  for (const RangeActivity& range : activity.open_ranges) check(range.start);
  check_count(chunk.unwritten);
  check_count(activity.records_dropped);
  check_count(activity.ops_without_times);
}

// A process that is killed while it writes leaves a part of a message, which is not read.
class FrameReader {
 public:
  explicit FrameReader(const std::filesystem::path& file) : in_(file, std::ios::binary) {
    std::error_code gone;
    if (const std::uintmax_t size = std::filesystem::file_size(file, gone); !gone) left_ = size;
  }

  std::optional<std::string_view> take(std::size_t size) {
    if (size > left_) return std::nullopt;
    left_ -= size;
    bytes_.resize(size);
    return in_.read(bytes_.data(), static_cast<std::streamsize>(size))
               ? std::optional<std::string_view>(bytes_)
               : std::nullopt;
  }

  template <class Message>
  bool next(Message& message) {
    std::size_t size = 0;
    std::optional<std::string_view> bytes = take(sizeof size);
    if (!bytes) return false;
    wire::read(*bytes, size);
    bytes = take(size);
    if (bytes) wire::read(*bytes, message);
    return bytes.has_value();
  }

 private:
  std::ifstream in_;
  std::uintmax_t left_ = 0;
  std::string bytes_;
};

}  // namespace

std::optional<SpoolHead> read_spool(const std::filesystem::path& file,
                                    const std::function<void(SpoolChunk&)>& visit) {
  FrameReader reader(file);
  const std::optional<std::string_view> mark = reader.take(spool_mark.size());
  if (!mark) return std::nullopt;
  wire::need(mark == spool_mark);
  SpoolHead head;
  if (!reader.next(head)) return std::nullopt;
  for (SpoolChunk chunk; visit && reader.next(chunk);) {
    check_chunk(chunk);
    visit(chunk);
  }
  return head;
}

std::optional<SpoolHead> read_spool_head(const std::filesystem::path& file) { return read_spool(file, {}); }

std::optional<SpoolChunk> read_chunk(const std::filesystem::path& file) {
  SpoolChunk chunk;
  if (!FrameReader(file).next(chunk)) return std::nullopt;
  check_chunk(chunk);
  return chunk;
}

}  // namespace gpuwait
