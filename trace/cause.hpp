#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuwait {

// What held an op. Files and reports hold these by name. docs/waits.md defines them.
enum class Cause : std::uint8_t {
  launch,
  stream_order,
  event_wait,
  default_stream,
  channel,
  sm_full,
  dispatch_order,
  outranked,
  carveout,
  kernel_limit,
  copy_engine,
  module_load,
  launch_queue,
  time_slice,
  host_sync,
  host_busy,
  profiler,
  unknown,
  host_function,
  memory_wait,
  page_fault,
  throttled,
};

inline constexpr auto cause_names = std::to_array<std::string_view>(
    {"launch",         "stream_order", "event_wait", "default_stream", "channel",     "sm_full",
     "dispatch_order", "outranked",    "carveout",   "kernel_limit",   "copy_engine", "module_load",
     "launch_queue",   "time_slice",   "host_sync",  "host_busy",      "profiler",    "unknown",
     "host_function",  "memory_wait",  "page_fault", "throttled"});

constexpr std::string_view name_of(Cause cause) { return cause_names.at(static_cast<std::size_t>(cause)); }

constexpr std::optional<Cause> cause_named(std::string_view name) {
  const auto* found = std::ranges::find(cause_names, name);
  if (found == cause_names.end()) return std::nullopt;
  return static_cast<Cause>(found - cause_names.begin());
}

}  // namespace gpuwait
