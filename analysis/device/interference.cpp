#include "analysis/device/interference.hpp"

#include <utility>
#include <vector>

#include "analysis/tolerances.hpp"
#include "analysis/trace_index.hpp"

namespace gpuwait {

std::optional<Interference> find_interference(const TraceIndex& index, const DeviceWork& work) {
  // Work of the run that is missing from the trace would look the same.
  if (!work.whole) return std::nullopt;
  std::vector<Interval> off;
  for (const Op* op : work.ops) {
    for (const Gap* gap : index.gaps_of(*op)) off.push_back(gap->off);
  }
  if (off.empty()) return std::nullopt;

  std::vector<Interval> executing;
  for (const Op* op : work.ops) index.append_without_gaps(*op, op->ran, executing);
  for (const HostStep& step : index.trace().host_steps) {
    if (step.creates_context) executing.push_back(step.call);
  }
  const TimeSet unexplained = TimeSet(std::move(off)).without(TimeSet(std::move(executing)));

  Interference found{.trial = work.trial, .device = work.device, .measured = work.windows.length()};
  for (const Interval& stretch : unexplained.within(work.windows)) {
    if (stretch.length() <= longest_switch) continue;
    ++found.stretches;
    found.lost += stretch.length();
  }
  if (found.stretches == 0) return std::nullopt;
  return found;
}

}  // namespace gpuwait
