#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/time.hpp"
#include "trace/id.hpp"
#include "trace/maybe.hpp"
#include "trace/rank.hpp"

namespace gpuwait {

// The numbers of these enums are stored in files: add to them, never renumber.
enum class StreamKind : std::uint8_t { non_blocking = 0, blocking = 1, legacy_default = 2, per_thread = 3 };
enum class OpKind : std::uint8_t { kernel = 0, copy = 1, memset = 2, graph = 3 };
enum class CopyDirection : std::uint8_t {
  unknown = 0,  // also for every op that is not a copy
  to_device = 1,
  to_host = 2,
  on_device = 3,
  between_devices = 4,
  on_host = 5,  // the CPU does it, so it is kept but is no part of any figure
};

// The name that copies have, whatever recorded them.
constexpr std::string_view name_of_copy(CopyDirection direction) {
  constexpr std::array names{"copy",           "copy to device",       "copy to host",
                             "copy on device", "copy between devices", "copy on host"};
  return names.at(static_cast<std::size_t>(direction));
}

struct Process {
  // The scenario's name for it, which workers of different points may share. Otherwise "program:pid".
  std::string name;
  std::optional<std::int64_t> pid;
  std::optional<bool> mps;               // whether it was a client of an MPS server
  std::optional<Nanos> launch_overhead;  // an estimate of what recording added to each of its launches
  std::optional<Rank> rank;
  std::optional<RankOrigin> origin;  // only in memory, where the files of a job's ranks were merged

  bool operator==(const Process&) const = default;
};

struct Stream {
  ProcessId process{};
  DeviceId device{};
  // Streams of one process with the same number share their turns on the GPU. A green context has the
  // number of the context that it was cut from.
  std::uint32_t context = 0;
  std::string name;
  std::optional<int> priority;  // the value in force; lower is more urgent
  std::optional<StreamKind> kind;
  std::optional<std::uint32_t> number;  // the profiler's; absent for a stream that a scenario names
  // Of a green context's stream: that context's number in its process, and how many SMs it has.
  std::optional<std::uint32_t> partition;
  std::optional<std::uint16_t> partition_sms;

  bool operator==(const Stream&) const = default;
};

// A kernel's launch configuration. Sizes are in bytes.
struct Shape {
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::optional<int> registers;      // a thread's
  std::optional<int> shared_memory;  // a block's, static and dynamic
  std::optional<int> carveout;       // the shared memory that the driver set an SM to for this kernel
  std::uint32_t cluster = 1;         // the blocks that are placed together, on neighbouring SMs
  bool cooperative = false;          // all its blocks are placed at once

  auto operator<=>(const Shape&) const = default;
};

// What a kernel saw of itself from the inside.
struct Probe {
  Interval ran;      // from its first block's start to its last block's end
  Time last_placed;  // when its last block started

  bool operator==(const Probe&) const = default;
};

// One piece of GPU work.
struct Op {
  OpKind kind = OpKind::kernel;
  Maybe<std::int8_t> priority;  // where the source has one for the launch or node; else its stream's holds
  bool is_migration = false;    // a copy of managed pages that the driver made; no stream orders it
  bool has_edges = false;       // a node of a graph, all of whose edges are among the trace's node_edges
  NameId name{};                // demangled
  StreamId stream{};
  Maybe<TaskId> task;
  Maybe<JobId> job;    // absent for a task's warm-up and cool-down: that work is not measured
  Maybe<NameId> step;  // the name that the scenario gave to its step
  Maybe<ShapeId> shape;
  Maybe<std::uint32_t> thread;   // the system's id of the launching thread
  Maybe<std::uint32_t> channel;  // the hardware queue
  Maybe<NameId> call;            // the launch call's name, such as cudaMemcpyAsync
  Maybe<std::int64_t> bytes;     // of a copy or memset
  Maybe<Interval> launch;        // the launch call, on the host
  Interval ran;                  // as profilers show it: CUPTI's times, or else the probe's
  // The part of `ran` spent on the GPU. Where it is known, the op's gaps are the rest, exactly.
  Maybe<Nanos> executing;
  Boxed<Probe> probe;
  Maybe<std::uint32_t> correlation;  // the profiler's number for the launch call, within its process
  std::optional<bool> pageable;      // of a copy: whether it reads or writes pageable host memory
  bool in_graph = false;             // a node of a graph, which shares its launch with the others
  CopyDirection direction = CopyDirection::unknown;

  bool operator==(const Op&) const = default;
};

// A stretch inside an op's `ran` in which none of its blocks executed. An op's gaps never overlap.
struct Gap {
  OpId op{};
  Interval off;

  bool operator==(const Gap&) const = default;
};

// One context's turn on the GPU, from a profiler's context-switch events. Both ends include part of a switch.
struct Turn {
  DeviceId device{};
  ProcessId process{};
  std::uint32_t context = 0;  // as in Stream
  Interval held;

  bool operator==(const Turn&) const = default;
};

// A stretch in which the driver served a GPU's faults on managed memory. Such stretches can overlap.
struct PageFault {
  DeviceId device{};
  ProcessId process{};
  Interval served;

  bool operator==(const PageFault&) const = default;
};

// Why a GPU holds its clock down. An idle GPU, and one whose clock somebody has set, have `none`.
enum class Throttle : std::uint8_t { none = 0, power = 1, heat = 2, hardware = 3, unknown = 4 };

// A GPU's SM clock, from this reading until its next one.
struct SmClock {
  DeviceId device{};
  Time since;
  std::uint32_t megahertz = 0;
  Throttle throttle = Throttle::unknown;

  bool operator==(const SmClock&) const = default;
};

struct Block {
  Interval ran;
  std::uint32_t sm = 0;

  bool operator==(const Block&) const = default;
};

// Every block of one op, in the order of their linear index in the grid.
struct OpBlocks {
  OpId op{};
  std::vector<Block> blocks;

  bool operator==(const OpBlocks&) const = default;
};

}  // namespace gpuwait
