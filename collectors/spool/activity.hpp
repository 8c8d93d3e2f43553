#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "collectors/spool/poll.hpp"
#include "os/host_clock.hpp"
#include "trace/host.hpp"
#include "trace/op.hpp"

namespace gpuwait {

// How much of somebody else's program is traced. A light recording has no callbacks, and so no links, and no
// samples of its threads. Of its calls it has only the driver's.
enum class Detail : std::uint8_t { full, light };

// CUPTI's records in our own types, since CUPTI's change between versions. Times are on CUPTI's clock, names
// are indexes into Activity::names, and ids are CUPTI's, which hold within one process.

struct StreamKey {
  std::uint32_t context = 0;
  std::uint32_t stream = 0;

  auto operator<=>(const StreamKey&) const = default;
};

struct GpuActivity {
  OpKind kind = OpKind::kernel;
  std::uint32_t name = 0;
  std::uint32_t correlation = 0;  // shared with its launch call, and with the other nodes of a graph
  std::uint32_t channel = 0;
  std::uint64_t node = 0;  // in a graph; rises in the order in which the nodes were made
  Nanos start{};
  Nanos end{};
  std::int64_t bytes = 0;  // not for kernels
  Shape shape;             // for kernels
  std::uint32_t device = 0;
  StreamKey stream;
  std::optional<bool> pageable;  // for copies
  CopyDirection direction = CopyDirection::unknown;
  Maybe<std::int8_t> priority;
  bool is_migration = false;  // then only its device is known, and no stream
};

struct CallActivity {
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  Nanos start{};
  Nanos end{};
  std::uint32_t name = 0;
  bool failed = false;
  Poll poll;
};

// What a call that syncs, or that records or waits for an event, was applied to.
struct LinkActivity {
  std::uint32_t correlation = 0;
  std::optional<StreamKey> stream;
  std::optional<std::uint64_t> event;  // one recording of an event: the same in the waits for it
};

// What a launch call asked for that its ops' records do not say.
struct LaunchActivity {
  std::uint32_t correlation = 0;
  Maybe<std::int8_t> priority;
  bool cooperative = false;
};

// A node of an instantiated graph, under the id that its ops' records have.
struct NodeActivity {
  enum class Kind : std::uint8_t {
    op,
    instant,  // takes no time, as an empty node
    host_function,
    memory_wait,
    opaque,  // such as a child graph: what follows it waits for work that no edge shows
  };
  std::uint64_t node = 0;
  Kind kind = Kind::opaque;
  Maybe<std::int8_t> priority;  // only if the graph uses its nodes' priorities
  bool cooperative = false;
};

struct EdgeActivity {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

// A host function, or a graph's host node, as it ran.
struct HostRunActivity {
  std::uint32_t correlation = 0;
  std::uint32_t thread = 0;
  StreamKey stream;
  Nanos start{};
  Nanos end{};
};

struct FaultActivity {
  std::uint32_t device = 0;
  Nanos start{};
  Nanos end{};
};

// One of this process's contexts gets the GPU, or loses it.
struct SwitchActivity {
  std::uint32_t context = 0;
  bool begins = false;
  Nanos time{};
};

// Unlike the rest it is on the trace's clock.
struct ClockActivity {
  std::uint32_t device = 0;
  std::uint32_t megahertz = 0;
  Throttle throttle = Throttle::unknown;
  Time since;
};

struct OverheadActivity {
  CallKind kind = CallKind::profiler;
  std::uint32_t name = 0;
  std::optional<std::uint32_t> thread;
  Nanos start{};
  Nanos end{};
};

struct RangeActivity {
  std::uint32_t name = 0;
  std::uint32_t thread = 0;  // the one that opened it
  Nanos start{};
  Nanos end{};
};

// A call of NCCL, as its NVTX range describes it.
struct MessageActivity {
  MessageKind kind = MessageKind::collective;
  std::uint32_t thread = 0;
  std::uint32_t peer = 0;
  std::uint32_t sequence = 0;  // counts the communicator's collectives since the process began
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  Nanos time{};
};

struct StreamActivity {
  StreamKey key;
  int priority = 0;
  std::optional<StreamKind> kind;
};

struct ContextActivity {
  std::uint32_t context = 0;
  std::uint32_t parent = 0;  // the one that a green context was cut from; otherwise itself
  std::uint32_t device = 0;
  std::uint32_t default_stream = 0;
  std::uint32_t sms = 0;  // of a green context, if its record has them
};

struct DeviceActivity {
  std::uint32_t device = 0;
  std::uint32_t name = 0;
  std::array<char, 16> uuid{};
};

// In no particular order.
struct Activity {
  std::vector<std::string> names;
  std::vector<GpuActivity> ops;
  std::vector<CallActivity> calls;
  std::vector<RangeActivity> ranges;
  std::vector<ClockReading> clock;  // CUPTI's clock can be slewed, so it is read ten times a second
  std::int64_t records_dropped = 0;
  std::int64_t ops_without_times = 0;
  std::vector<LinkActivity> links;
  std::vector<OverheadActivity> overheads;
  std::vector<StreamActivity> streams;
  std::vector<ContextActivity> contexts;
  std::vector<DeviceActivity> devices;
  std::vector<LaunchActivity> launches;
  std::vector<NodeActivity> nodes;
  std::vector<EdgeActivity> edges;
  std::vector<HostRunActivity> host_runs;
  std::vector<FaultActivity> faults;
  std::vector<SwitchActivity> switches;
  std::vector<ClockActivity> sm_clocks;
  std::vector<MessageActivity> messages;
  std::vector<GpuActivity> unfinished;     // ops that a forced flush handed over before they had ended
  std::vector<RangeActivity> open_ranges;  // the oldest of those that have no end yet

  [[nodiscard]] std::int64_t records() const {
    return std::ssize(ops) + std::ssize(calls) + std::ssize(ranges) + std::ssize(links) +
           std::ssize(overheads) + std::ssize(streams) + std::ssize(contexts) + std::ssize(devices) +
           std::ssize(launches) + std::ssize(nodes) + std::ssize(edges) + std::ssize(host_runs) +
           std::ssize(faults) + std::ssize(switches) + std::ssize(sm_clocks) + std::ssize(messages) +
           records_dropped + ops_without_times;
  }

  static auto fields(auto& self) {
    return std::tie(self.names, self.ops, self.calls, self.ranges, self.clock, self.records_dropped,
                    self.ops_without_times, self.links, self.overheads, self.streams, self.contexts,
                    self.devices, self.launches, self.nodes, self.edges, self.host_runs, self.faults,
                    self.switches, self.sm_clocks, self.messages, self.unfinished, self.open_ranges);
  }
};

}  // namespace gpuwait
