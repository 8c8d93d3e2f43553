#include "analysis/device/launch_cost.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/stats/statistics.hpp"

namespace gpuwait {
namespace {

struct Launches {
  std::vector<Nanos> onto_idle;
  std::optional<Nanos> least;
};

Nanos cost_of(const Launches& launches) {
  if (const std::optional<Estimate> median = median_of(launches.onto_idle)) {
    return Nanos(static_cast<Nanos::rep>(median->value));
  }
  return launches.least.value_or(Nanos{});
}

}  // namespace

std::vector<Nanos> launch_costs(const TraceIndex& index) {
  const Trace& trace = index.trace();
  std::map<std::string_view, Launches> by_name;
  std::vector<Launches*> by_process;
  by_process.reserve(trace.processes.size());
  for (const Process& process : trace.processes) by_process.push_back(&by_name[process.name]);

  for (const DeviceWork& work : index.device_work()) {
    std::vector<std::pair<Time, const Op*>> in_launch_order;
    in_launch_order.reserve(work.ops.size());
    for (const Op* op : work.ops) in_launch_order.emplace_back(outstanding_from(*op), op);
    // Stable, so that of a graph's nodes, which share a call, only the first to start finds the device idle.
    std::ranges::stable_sort(in_launch_order, {}, &std::pair<Time, const Op*>::first);

    Time busy_until = Time::min();
    for (const auto& [from, op] : in_launch_order) {
      if (op->launch) {
        Launches& launches = *by_process[index_of(trace.streams[op->stream].process)];
        const Nanos latency = op->ran.start - op->launch->start;
        launches.least = std::min(launches.least.value_or(latency), latency);
        if (busy_until <= from) launches.onto_idle.push_back(latency);
      }
      busy_until = std::max(busy_until, op->ran.end);
    }
  }

  std::map<std::string_view, Nanos> cost_by_name;
  for (const auto& [name, launches] : by_name) cost_by_name[name] = cost_of(launches);
  std::vector<Nanos> costs;
  costs.reserve(trace.processes.size());
  for (const Process& process : trace.processes) costs.push_back(cost_by_name[process.name]);
  return costs;
}

}  // namespace gpuwait
