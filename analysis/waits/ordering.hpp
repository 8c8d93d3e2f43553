#pragma once

#include <map>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// What the trace's links put before one op. Each names the last such op to end, or is null.
struct Links {
  const Op* in_stream = nullptr;
  const Op* in_graph = nullptr;  // the last node of its own launch to end before it started
  const Op* by_event = nullptr;
  const Op* by_default_stream = nullptr;
  const Op* in_channel = nullptr;       // the earlier op there that was released last
  const Op* in_context = nullptr;       // anything launched earlier
  const Op* on_thread = nullptr;        // the launch before
  const Call* unlinked_wait = nullptr;  // a wait for an event, perhaps on its stream, whose record is unknown
  Time released;                        // when all of the first five let it go
  std::int32_t outstanding = 0;         // its process's unfinished ops on its GPU, at its launch
  bool leads = true;                    // false for a graph's nodes after the first
  bool first_of_its_name = false;       // in its process, on its GPU
};

struct Ordering {
  std::vector<Links> ops;  // by OpId
  // By CallId: the last op to end of those that a sync must wait for. Null if there is none, or if the trace
  // does not link them.
  std::vector<const Op*> awaited;
  // For a process and a GPU: each launch that made another op the last to end, and that op.
  std::map<std::pair<ProcessId, DeviceId>, std::vector<std::pair<Time, const Op*>>> last_to_end;
  // For a slow launch call: the op that ran meanwhile at the front of the longest queue.
  std::map<const Op*, const Op*> queue_fronts;
};

// Replays the host's calls in order. O(n log n).
Ordering find_ordering(const TraceIndex& index);

}  // namespace gpuwait
