#pragma once

#include "collectors/join/records.hpp"

namespace gpuwait::joining {

// What the join found, and that only some sources put in their trace.
struct JoinReport {
  std::int64_t launches_without_op = 0;
  std::int64_t kernels_lost = 0;  // those of them that launched kernels between two launches with ops
  bool gpus_matched_by_number = false;
};

constexpr bool waits_for_event(CallKind kind) {
  return kind == CallKind::stream_wait || kind == CallKind::event_sync || kind == CallKind::poll;
}
constexpr bool acts_on_stream(CallKind kind) {
  return kind == CallKind::stream_sync || kind == CallKind::stream_wait || kind == CallKind::event_record ||
         kind == CallKind::poll || holds_its_stream(kind);
}

// Completes `records.trace`, and uses up the other records. It joins ops to their launches, waits to their
// event records and switches to turns, makes the processes, devices and streams, and counts the ops that have
// no launch or start before it. Ops keep their order.
JoinReport join(Records& records);

}  // namespace gpuwait::joining
