#pragma once

#include <deque>
#include <map>
#include <vector>

#include "analysis/trace_index.hpp"
#include "analysis/waits/links.hpp"

namespace gpuwait {

// Each launch that made another op the last to end, and that op.
struct LastToEnd {
  std::deque<Time> from;
  std::deque<OpId> ops;
};

struct Ordering {
  LinkTable links;
  // By CallId: the last op to end of those that a sync must wait for. Null if there is none, or if the trace
  // does not link them.
  std::vector<const Op*> awaited;
  std::map<std::pair<ProcessId, DeviceId>, LastToEnd> last_to_end;
  // For a slow launch call: the op that ran meanwhile at the front of the longest queue.
  std::map<const Op*, const Op*> queue_fronts;
};

// Replays the host's calls in order. O(n log n).
Ordering find_ordering(const TraceIndex& index);

}  // namespace gpuwait
