#include "collectors/join/records.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cctype>

#include "trace/call_names.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {

std::optional<std::uint32_t> cupti_id(Number number) {
  return number == std::numeric_limits<std::uint32_t>::max() ? std::nullopt : narrow<std::uint32_t>(number);
}

std::optional<std::uint32_t> nonzero_id(Number number) {
  return number == 0 ? std::nullopt : cupti_id(number);
}

Time checked_time(std::int64_t nanoseconds) {
  const Nanos time{nanoseconds};
  if (time < -time_limit || time > time_limit) {
    throw Defect(fmt::format("the time {} ns is out of range", nanoseconds));
  }
  return Time{time};
}

std::optional<Shape> make_shape(const std::array<Number, 3>& grid, const std::array<Number, 3>& block) {
  Shape shape;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shape.grid[axis] = narrow<std::uint32_t>(grid[axis]).value_or(0);
    shape.block[axis] = narrow<std::uint32_t>(block[axis]).value_or(0);
    if (shape.grid[axis] == 0 || shape.block[axis] == 0) return std::nullopt;
  }
  return shape;
}

std::optional<CallKind> kind_of_overhead(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto has = [&](std::string_view words) { return lower.find(words) != std::string::npos; };
  if (lower.empty() || has("unknown") || has("undefined")) return std::nullopt;
  if (has("module loading") || has("function loading") || has("compiler") || has("jit ")) {
    return CallKind::module_load;
  }
  return has("command buffer full") ? CallKind::queue_full : CallKind::profiler;
}

const Api* Records::api(std::string_view name) {
  auto found = apis.find(name);
  if (found == apis.end()) {
    // PyTorch writes INVALID for a call that is newer than its table of names.
    const std::string plain(name == "INVALID" ? "" : plain_call_name(name));
    found = apis.emplace(name, Api{plain, is_launch_call(name), kind_of_call(name)}).first;
  }
  return &found->second;
}

Time Records::earliest() const {
  Time first = ops.front().op.ran.start;
  for (const OpRecord& record : ops) first = std::min(first, record.op.ran.start);
  for (const CallRecord& call : calls) first = std::min(first, call.ran.start);
  for (const SpanRecord& span : spans) first = std::min(first, span.ran.start);
  return first;
}

void Records::count_times_from(Time zero) {
  const auto moved = [&](Time time) { return checked_time((time - zero).count()); };
  const auto move = [&](Interval& interval) { interval = {moved(interval.start), moved(interval.end)}; };
  for (OpRecord& record : ops) move(record.op.ran);
  for (CallRecord& call : calls) move(call.ran);
  for (SpanRecord& span : spans) move(span.ran);
  for (SwitchRecord& event : switches) event.time = moved(event.time);
}

void Records::set_unix_zero(Nanos zero) {
  if (Time{zero} < earliest_unix_time || zero > time_limit) return;
  trace.provenance.origin = Origin{Origin::unix_time, zero};
  const std::time_t seconds = std::chrono::duration_cast<std::chrono::seconds>(zero).count();
  trace.provenance.recorded_at = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(seconds));
}

}  // namespace gpuwait::importing
