#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpuwait {

// Where a stretch of a job's time went, in terms that its owner can act on. docs/explain.md defines them.
enum class Reason : std::uint8_t {
  compute,
  contention,
  copy,
  pageable,
  transfer,
  straggler,
  page_fault,
  throttled,
  launch_bound,
  sync,
  allocation,
  input,
  compile,
  gc,
  gil,
  cpu_wait,
  blocked,
  host_code,
  profiler,
  unknown,
};

inline constexpr auto reason_names = std::to_array<std::string_view>(
    {"compute",   "contention",   "copy",    "pageable",   "transfer", "straggler", "page_fault",
     "throttled", "launch_bound", "sync",    "allocation", "input",    "compile",   "gc",
     "gil",       "cpu_wait",     "blocked", "host_code",  "profiler", "unknown"});

constexpr std::string_view name_of(Reason reason) {
  return reason_names.at(static_cast<std::size_t>(reason));
}

}  // namespace gpuwait
