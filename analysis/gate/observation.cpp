#include "analysis/gate/observation.hpp"

#include <algorithm>

#include "analysis/metrics/measures.hpp"

namespace gpuwait {

const Observation::OpsByName& Observation::ops_by_name(std::optional<TrialId> trial) const {
  const auto [found, is_new] = ops_by_name_.try_emplace(trial);
  if (!is_new) return found->second;
  for (const Op* op : index().by_start()) {
    const DeviceWork* work = index().work_of(*op);
    if (work == nullptr || work->trial != trial) continue;
    const bool is_command = op->task && trace().tasks[*op->task].release == Release::launches;
    if (is_command ? work->windows.contains(outstanding_from(*op)) : index().is_measured(*op))
      found->second[trace().names[op->name]].push_back(op);
  }
  return found->second;
}

std::optional<PointId> Observation::point_with(std::span<const Parameter> values) const {
  for (const Point& point : trace().points) {
    const auto has = [&](const Parameter& value) { return std::ranges::count(point.parameters, value) > 0; };
    if (std::ranges::all_of(values, has)) return trace().points.id_of(point);
  }
  return std::nullopt;
}

std::optional<TrialId> Observation::trial_with(std::span<const Parameter> values) const {
  const std::optional<PointId> point = point_with(values);
  return point ? trial_at(trace(), *point) : std::nullopt;
}

}  // namespace gpuwait
