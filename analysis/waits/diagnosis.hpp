#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/waits/slow_ops.hpp"
#include "analysis/waits/waits.hpp"

namespace gpuwait {

class Graph;

// One op and one of its waits.
struct Instance {
  const Op* op = nullptr;
  Wait wait;
};

// The waits of one task, range or kernel name that have the same cause and the same blocker.
struct Finding {
  std::optional<TrialId> trial;
  std::string victim;
  std::string blocker;  // empty if it has none
  Nanos total{};
  Nanos longest{};  // of one op
  std::int64_t ops = 0;
  double share = 0;  // of all that the victim waited at the head of its stream
  Instance worst;
  std::int64_t other_blockers = 0;  // by name, where none matters by itself; `blocker` is the worst wait's
};

struct CauseTotal {
  Nanos at_head{};
  Nanos in_all{};
  std::int64_t ops = 0;
};

// What a trace's waits come to. It points into them.
struct Diagnosis {
  std::int64_t ops = 0;
  std::vector<Finding> findings;  // those that matter, the costliest first
  std::array<CauseTotal, cause_names.size()> causes{};
  Nanos queued_at_head{};
  Nanos unexplained{};                       // of that
  std::vector<Instance> worst;               // single waits, the longest first
  std::optional<Instance> longest_in_queue;  // behind earlier work of its own stream
  std::vector<Finding> host_gaps;            // outside any job, so not ranked
  std::vector<SlowOps> slow;
};

inline constexpr std::size_t default_top = 5;

// Warm-ups and tasks' runs alone are not ranked, nor is the host's time before a launch that is in no job.
bool is_ranked(const TraceIndex& index, const Op& op);
bool is_host_gap(const Trace& trace, const Waits& waits, const Op& op, const Wait& wait);

using OpFilter = std::function<bool(const Op&)>;

// Of the measured ops that pass the filter; tasks' runs alone are left out. Lists hold at most `top` entries.
Diagnosis diagnose(const TraceIndex& index, const Waits& waits, const OpFilter& filter, std::size_t top);

// The wait, then its blocker's longest wait at the time, and so on to the root.
std::vector<Instance> chain_of(const Waits& waits, const Instance& first);

// In a chain that waits for an event: the first link that queues in a stream behind work which another stream
// handed to it. Absent if there is none.
std::optional<Instance> shared_stream_in(const Waits& waits, const Graph& graph,
                                         std::span<const Instance> chain);
// Whether the op waits in its stream behind work that came there from another stream than its own did.
bool is_in_shared_stream(const Waits& waits, const Graph& graph, const Instance& instance);

// "task", "task.step", or else the op's own name.
std::string label_of(const Trace& trace, const Op& op);

}  // namespace gpuwait
