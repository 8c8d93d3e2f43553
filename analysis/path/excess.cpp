#include "analysis/path/excess.hpp"

#include <algorithm>

#include "trace/rank.hpp"

namespace gpuwait {

PathTimes::key_type add_to_path_times(PathTimes& times, const Analysis& analysis, ThreadKey thread,
                                      const Segment& segment, Place place) {
  Reason reason = segment.reason;
  // Jobs that are compared make the same syncs, and differ in what they do next.
  if (reason == Reason::sync && segment.stays) {
    reason = Reason::host_code;
    place = analysis.host_spans().place_of(thread, segment.when, reason, {});
  }
  // A wait for the job's own kernel is that kernel's time.
  if (reason == Reason::contention && segment.stays && segment.blocker != nullptr &&
      !is_collective(analysis.trace().names[segment.blocker->name]))
    std::tie(reason, place) = std::pair(Reason::compute, Place{segment.blocker->name});
  place.innermost.reset();
  times[{reason, place}] += segment.when.length();
  return {reason, place};
}

std::optional<Excess> largest_excess(const PathTimes& times, PathTimes usual) {
  std::map<Reason, Nanos> by_reason;
  for (const auto& [key, time] : times) by_reason[key.first] += time;
  for (const auto& [key, time] : usual) by_reason[key.first] -= time;
  const auto most = std::ranges::max_element(by_reason, {}, [](const auto& each) { return each.second; });
  if (most == by_reason.end()) return std::nullopt;
  Excess excess{.reason = most->first, .time = most->second};
  for (const auto& [key, time] : times) {
    if (key.first == excess.reason && time - usual[key] > excess.in_place)
      std::tie(excess.place, excess.in_place) = std::pair(key.second, time - usual[key]);
  }
  return excess;
}

}  // namespace gpuwait
