#pragma once

#include <algorithm>

#include "trace/op.hpp"

namespace gpuwait {

// Profilers' times can be out by this much, and a shorter delay is not worth a cause.
inline constexpr Nanos jitter = std::chrono::microseconds(5);
// An op that is free to go starts within this.
inline constexpr Nanos ordinary_start = std::chrono::microseconds(30);
// A launch call that nothing holds up returns within this, on a busy host too.
inline constexpr Nanos ordinary_call = std::chrono::microseconds(100);
// Host work that takes this long between two launches is not the ordinary cost of launching.
inline constexpr Nanos long_host_work = std::chrono::milliseconds(1);
// Well over a switch between two contexts.
inline constexpr Nanos longest_switch = std::chrono::microseconds(500);

// Whether the op started as soon as something that ended at `freed` let it.
inline bool started_upon(const Op& op, Time freed, Nanos patience = ordinary_start) {
  return freed <= op.ran.start + jitter && op.ran.start <= freed + patience;
}

// Whether its launch call itself waited for the copy, as one does for pageable memory.
inline bool is_blocking_copy(const Op& op) {
  return op.kind == OpKind::copy && !op.in_graph && op.launch && op.launch->end > op.ran.start;
}

// When the GPU had the op, at the latest.
inline Time arrival_of(const Op& op) {
  if (!op.launch) return op.ran.start;
  return std::min(is_blocking_copy(op) ? op.launch->start : op.launch->end, op.ran.start);
}

}  // namespace gpuwait
