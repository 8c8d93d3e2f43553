#include "analysis/device/sharing.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace gpuwait {
namespace {

struct StreamWork {
  std::vector<Interval> held;
  std::vector<Interval> executing;
};

// A step in the number of streams that hold work, or in the number that execute.
struct Change {
  Time at;
  int holding = 0;
  int executing = 0;
};

std::vector<Change> changes_of(std::map<StreamId, StreamWork> streams, const TimeSet& windows) {
  std::vector<Change> changes;
  for (auto& [stream, work] : streams) {
    for (const Interval& held : TimeSet(std::move(work.held)).within(windows)) {
      changes.push_back({.at = held.start, .holding = 1});
      changes.push_back({.at = held.end, .holding = -1});
    }
    for (const Interval& executing : TimeSet(std::move(work.executing)).within(windows)) {
      changes.push_back({.at = executing.start, .executing = 1});
      changes.push_back({.at = executing.end, .executing = -1});
    }
  }
  // Merging suits these long sorted runs, on which quicksort degrades.
  std::ranges::stable_sort(changes, {}, &Change::at);
  return changes;
}

}  // namespace

Sharing measure_sharing(const TraceIndex& index, const DeviceWork& work,
                        std::span<const Nanos> launch_costs) {
  if (!work.whole) return {};
  Sharing sharing;
  std::map<StreamId, StreamWork> streams;
  for (const Op* op : work.ops) {
    if (work.windows.overlaps(op->ran)) {
      if (!index.executing(*op)) return {};
      ++sharing.ops;
    }
    Interval held = op->ran;
    if (op->launch) {
      held.start =
          std::min(held.start, op->launch->start + launch_costs[index_of(index.context_of(*op).process)]);
    }
    StreamWork& own = streams[op->stream];
    own.held.push_back(held);
    index.append_without_gaps(*op, op->ran, own.executing);
  }

  // After a dependent launch two kernels of one stream overlap, and that is still one stream at work.
  Nanos summed{};
  Nanos busy{};
  Nanos contended{};
  double serialized = 0;
  Change now;
  Time contested_until = Time::min();
  for (const Change& change : changes_of(std::move(streams), work.windows)) {
    if (now.executing > 0) busy += change.at - now.at;
    if (now.executing > 0) summed += now.executing * (change.at - now.at);
    if (now.holding >= 2 && change.at > now.at) {
      if (std::exchange(contested_until, change.at) < now.at) ++sharing.contests;
      const double share =
          std::min(1.0, static_cast<double>(now.holding - now.executing) / (now.holding - 1));
      contended += change.at - now.at;
      serialized += share * static_cast<double>((change.at - now.at).count());
    }
    now = {change.at, now.holding + change.holding, now.executing + change.executing};
  }

  if (busy > Nanos{})
    sharing.concurrency = static_cast<double>(summed.count()) / static_cast<double>(busy.count());
  if (contended > Nanos{}) sharing.serialization = serialized / static_cast<double>(contended.count());
  return sharing;
}

}  // namespace gpuwait
