#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trace/counter.hpp"
#include "trace/device.hpp"
#include "trace/host.hpp"
#include "trace/id.hpp"
#include "trace/job.hpp"
#include "trace/op.hpp"
#include "trace/question.hpp"
#include "trace/sample.hpp"

namespace gpuwait {

// Enough to run the scenario again.
struct ScenarioSource {
  std::string name;
  std::string text;                    // the TOML
  std::vector<std::string> overrides;  // each as given to --set
  std::uint64_t seed = 0;

  bool operator==(const ScenarioSource&) const = default;
};

// Where a trace's zero lies on a clock that other traces can share.
struct Origin {
  static constexpr const char* unix_time = "unix";

  std::string clock;  // unix_time, or the id of the boot whose CLOCK_MONOTONIC_RAW it is
  Nanos zero{};

  bool operator==(const Origin&) const = default;
};

// Kinds of record that a source may not keep. Where it did not, their absence from a trace says nothing.
namespace evidence {
inline constexpr const char* blocking_calls = "blocking_calls";  // syncs, allocations and frees
inline constexpr const char* event_waits = "event_waits";        // calls that record and wait for events
inline constexpr const char* overheads = "overheads";            // module loads and full queues
inline constexpr const char* page_faults = "page_faults";        // on managed memory
}  // namespace evidence

struct Provenance {
  std::string recorded_at;  // UTC, as 2026-01-31T09:30:00Z; empty if unknown
  // A scenario's "cupti" (with the probes) or "probes" (alone); else "record", "nsight" or "pytorch".
  std::string collector;
  std::map<std::string, std::string>
      versions;  // of "gpuwait", "driver", "cuda_driver", "cuda_runtime", "cupti"
  std::optional<ScenarioSource> scenario;
  std::optional<std::string> partial;  // why the recording was cut short
  std::vector<std::string> notes;      // sentences that a reader of the results should see
  std::optional<std::string> host;
  std::optional<Origin> origin;
  std::set<std::string, std::less<>> evidence;  // the kinds that the source kept

  bool operator==(const Provenance&) const = default;
};

// Everything that was recorded. Ops are in no particular order. What a source does not know is absent.
struct Trace {
  Provenance provenance;
  Question question;
  Counters counters;

  Table<DeviceId, Device> devices;
  Table<ProcessId, Process> processes;
  Table<StreamId, Stream> streams;
  Table<NameId, std::string> names;
  Table<ShapeId, Shape> shapes;

  Table<PointId, Point> points;
  Table<TrialId, Trial> trials;
  Table<TaskId, Task> tasks;
  Table<JobId, Job> jobs;
  std::vector<HostStep> host_steps;

  Table<OpId, Op> ops;
  std::vector<Gap> gaps;         // sorted by op, then by time
  std::vector<OpBlocks> blocks;  // sorted by op; only a bounded choice of ops has them
  std::vector<Turn> turns;
  std::vector<NodeEdge> node_edges;  // sorted by op
  std::vector<PageFault> page_faults;
  std::vector<SmClock> sm_clocks;
  std::vector<Message> messages;  // sorted by op

  Table<CallId, Call> calls;
  std::vector<Range> ranges;
  std::vector<Frame> frames;

  Table<CodeId, CodeLine> code;
  Table<StackId, Stack> stacks;
  std::vector<ThreadSample> samples;
  std::vector<CoreWait> core_waits;

  // Only in memory: the collectives of a large job's ranks whose other work was left out, on this trace's
  // clock.
  std::shared_ptr<const Trace> other_ranks;

  // The value in force; lower is more urgent.
  [[nodiscard]] std::optional<int> priority_of(const Op& op) const {
    return op.priority ? *op.priority : streams[op.stream].priority;
  }

  bool operator==(const Trace&) const = default;
};

// "block_time=1ms priority=high"; empty for a scenario without parameters.
std::string label_of(const Point& point);

}  // namespace gpuwait
