#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "collectors/spool/activity.hpp"
#include "trace/trace.hpp"

// What a source saw, in its own numbers and before any join. Imports, recordings and scenarios each fill a
// Records, and join() completes its trace.
namespace gpuwait::joining {

using Number = std::optional<std::int64_t>;
using Pid = Number;

// Where on a GPU something happened.
struct Place {
  Pid pid;
  std::int64_t device = 0;    // as this process numbers it
  std::uint32_t context = 0;  // CUPTI counts from 1, so 0 is unknown. For a green context, its parent's
  std::optional<std::uint32_t> stream;

  auto operator<=>(const Place&) const = default;
};

// What an API call's name says, worked out once for each name.
struct Api {
  std::string name;  // plain; empty if unknown
  std::optional<CallKind> kind;
  bool launches = false;
  bool launches_kernels = false;  // one, or a graph
  bool launches_graph = false;
  bool cooperative = false;
  bool whole_context = false;
  bool begins_capture = false;
  bool ends_capture = false;
};

struct CallRecord {
  const Api* api = nullptr;
  Maybe<std::int64_t> pid;
  Maybe<std::uint32_t> thread;
  Maybe<std::uint32_t> correlation;
  Interval ran;
  bool failed = false;
  Poll poll;  // if the source has merged queries already, or knows their answers
};

// The stream and the event of a call that syncs, waits or records an event.
struct SyncRecord {
  StreamId place{};  // from Records::place_id
  Maybe<std::uint32_t> correlation;
  Maybe<std::uint64_t> event;
  Maybe<std::uint32_t> event_use;  // tells the records of one event apart
  // A link from a wait to its record that the source states itself.
  Maybe<std::uint32_t> record_correlation;
  Maybe<std::uint32_t> record_stream;
};

// A range, an overhead or a frame.
struct SpanRecord {
  NameId name{};
  Pid pid;
  std::optional<std::uint32_t> thread;
  Interval ran;
  std::optional<CallKind> overhead;
  std::optional<FrameKind> frame;
};

struct HostRunRecord {
  StreamId place{};  // from Records::place_id
  Maybe<std::uint32_t> correlation;
  Maybe<std::uint32_t> thread;
  Interval ran;
};

// Its kernel is that of the launch with this correlation, or else the next communication kernel that its
// thread launches.
struct MessageRecord {
  Message message;  // without its op
  Pid pid;
  Maybe<std::uint32_t> correlation;
  Maybe<std::uint32_t> thread;
  Time time;
};

struct FaultRecord {
  Pid pid;
  std::int64_t device = 0;
  Interval served;
};

struct ClockRecord {
  Number gpu;     // as in SwitchRecord
  SmClock clock;  // without its device
};

struct SwitchRecord {
  enum class Edge : std::uint8_t { begins, ends, other };

  Edge edge = Edge::other;
  Time time;
  Number gpu;
  Pid pid;
  std::uint32_t context = 0;  // the hardware's number, not CUDA's
  std::optional<std::uint32_t> sequence;

  bool operator==(const SwitchRecord&) const = default;
};

struct Gpu {
  Device device;
  Number id;  // as in SwitchRecord. With neither this nor a UUID, the process's number is all there is
};

struct StreamTraits {
  std::optional<int> priority;
  std::optional<StreamKind> kind;
  std::optional<std::uint32_t> partition;
  std::optional<std::uint16_t> partition_sms;
};

// Moves but does not copy: its calls point into `apis`.
struct Records {
  Records() = default;
  Records(Records&&) = default;

  // The source fills in the provenance, its own counters, names, shapes and ops, and may add processes. Until
  // the join an op has no launch, and its `stream` is from place_id().
  Trace trace;
  Table<StreamId, Place> places;
  std::vector<CallRecord> calls;
  std::vector<SyncRecord> syncs;
  std::vector<SpanRecord> spans;
  std::vector<SwitchRecord> switches;
  std::vector<HostRunRecord> host_runs;
  std::vector<FaultRecord> faults;
  std::vector<ClockRecord> sm_clocks;
  std::vector<MessageRecord> messages;
  // These four are of one process, and only gpuwait's own collector has them.
  std::vector<LaunchActivity> launch_attributes;
  std::vector<NodeActivity> nodes;
  std::vector<EdgeActivity> edges;
  std::vector<std::pair<OpId, std::uint64_t>> nodes_of_ops;

  std::map<std::string, Api, std::less<>> apis;
  std::map<Pid, std::string> programs;
  std::map<Pid, Rank> ranks;  // under no pid, that of every process
  std::map<std::tuple<Pid, std::uint32_t, std::uint32_t>, StreamTraits> streams;  // by context and number
  std::function<Gpu(Pid pid, std::int64_t number)> find_gpu = [](Pid, std::int64_t) { return Gpu{}; };
  // Whether a wait's interval includes time in which its thread waited for another to record the event.
  bool waits_may_start_before_record = false;
  // Whether switches were recorded until all work had ended, so that a turn with no end lasted that long.
  bool switches_outlast_ops = false;

  const Api* api(std::string_view name);
  StreamId place_id(const Place& place);

 private:
  std::map<Place, StreamId> place_ids_;
};

}  // namespace gpuwait::joining
