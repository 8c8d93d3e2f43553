#pragma once

#include <cstdint>
#include <optional>

#include "os/time.hpp"
#include "trace/id.hpp"
#include "trace/maybe.hpp"

namespace gpuwait {

// The numbers are stored in files: add to them, never renumber.
enum class CallKind : std::uint8_t {
  stream_sync = 0,
  event_sync = 1,
  device_sync = 2,
  memory = 3,  // frees, registers or unmaps memory, which can wait for the GPU
  event_record = 4,
  stream_wait = 5,  // makes a stream wait for an event
  module_load = 6,
  queue_full = 7,  // a launch call waiting for room in the command queue
  profiler = 8,    // the tracing's own work
  allocation = 9,
  poll = 10,         // many queries in a row, of whether an event or a stream is done
  graph_build = 11,  // instantiates, updates or uploads a graph
  setup = 12,        // makes, destroys or asks about a context, a stream or a device
  // The next three put something in a stream that holds it, and that is no op.
  host_function = 13,
  memory_wait = 14,        // for a value in memory, or a semaphore
  prefetch = 15,           // of managed memory
  host_function_run = 16,  // the function itself, on a thread of the driver
  pool = 17,               // allocates from a memory pool, or gives back to it
  managed_allocation = 18,
  mapping = 19,  // makes, maps or shares an array, or memory that the program manages itself
  other = 20,    // any other call that took long
};

constexpr bool is_sync(CallKind kind) {
  return kind == CallKind::stream_sync || kind == CallKind::event_sync || kind == CallKind::device_sync ||
         kind == CallKind::poll;
}
constexpr bool is_memory_call(CallKind kind) {
  return kind == CallKind::memory || kind == CallKind::allocation || kind == CallKind::pool ||
         kind == CallKind::managed_allocation || kind == CallKind::mapping;
}
constexpr bool holds_its_stream(CallKind kind) {
  return kind == CallKind::host_function || kind == CallKind::memory_wait || kind == CallKind::prefetch;
}
// Whether the driver does work of its own in the call, which can take long.
constexpr bool is_driver_work(CallKind kind) {
  return is_memory_call(kind) || kind == CallKind::graph_build || kind == CallKind::setup ||
         kind == CallKind::prefetch || kind == CallKind::other;
}

// A stretch that a host thread spent in CUDA on something other than a launch. A module_load, queue_full or
// profiler stretch can lie inside another call, or inside a launch.
struct Call {
  CallKind kind = CallKind::stream_sync;
  bool whole_context = false;  // an event_record or a stream_wait for all of a context's streams
  NameId name{};               // such as cudaStreamSynchronize
  ProcessId process{};
  Maybe<std::uint32_t> thread;
  Interval ran;
  Maybe<StreamId> stream;  // the one that it waits for, records on, or makes wait
  Maybe<CallId> record;    // for an event_sync, a poll or a stream_wait: the event_record that it waits for

  bool operator==(const Call&) const = default;
};

// An edge of a CUDA graph in one of its launches. Nodes that are no ops are passed through.
struct NodeEdge {
  OpId op{};
  Maybe<OpId> after;                // absent if no op comes before the node that it passes through
  std::optional<CallKind> through;  // a host_function or a memory_wait

  bool operator==(const NodeEdge&) const = default;
};

// An NVTX range, or a profiler's annotation.
struct Range {
  NameId name{};
  ProcessId process{};
  std::optional<std::uint32_t> thread;  // the one that opened it
  Interval open;

  bool operator==(const Range&) const = default;
};

// The numbers are stored in files: add to them, never renumber.
enum class FrameKind : std::uint8_t { framework_op = 0, python = 1, system_call = 2 };

// A function that a host thread was inside of. Frames tell where in a program time went, and are never jobs.
struct Frame {
  FrameKind kind = FrameKind::framework_op;
  NameId name{};  // such as "aten::item", "train.py:41 main" or "nanosleep"
  ProcessId process{};
  Maybe<std::uint32_t> thread;
  Interval ran;

  bool operator==(const Frame&) const = default;
};

}  // namespace gpuwait
