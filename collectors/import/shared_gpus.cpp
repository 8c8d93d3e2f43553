#include "collectors/import/shared_gpus.hpp"

#include <algorithm>

#include "analysis/device/estimated_slices.hpp"
#include "analysis/trace_index.hpp"
#include "trace/total_time.hpp"

namespace gpuwait::importing {
namespace {

void move_to_own_gpu(Trace& trace, ProcessId process, DeviceId shared) {
  Device own = trace.devices[shared];
  while (std::ranges::count(trace.devices, own.ordinal, &Device::ordinal) > 0) ++own.ordinal;
  const DeviceId id = trace.devices.add(std::move(own));
  const auto move = [&](auto& rows) {
    for (auto& row : rows) {
      if (row.process == process && row.device == shared) row.device = id;
    }
  };
  move(trace.streams);
  move(trace.page_faults);
}

}  // namespace

void question_shared_gpus(Trace& trace) {
  std::map<DeviceId, std::set<ProcessId>> users;
  for (const Op& op : trace.ops) {
    const Stream& stream = trace.streams[op.stream];
    if (trace.devices[stream.device].uuid.empty()) users[stream.device].insert(stream.process);
  }
  std::erase_if(users, [](const auto& each) { return each.second.size() < 2; });
  if (users.empty()) return;
  check_total_time(trace);
  // Two GPUs invent no wait where there was one under MPS, but one GPU would invent many where there were
  // two.
  const std::set<ProcessId> side_by_side = estimate_time_slices(TraceIndex(trace)).mps_clients;
  trace.counters.erase(counter::gpus_matched_by_number);
  for (const auto& [device, processes] : users) {
    if (!std::ranges::includes(side_by_side, processes)) {
      ++trace.counters[counter::gpus_matched_by_number];
      continue;
    }
    trace.counters[counter::gpus_told_apart] += std::ssize(processes);
    for (auto process = std::next(processes.begin()); process != processes.end(); ++process)
      move_to_own_gpu(trace, *process, device);
  }
}

}  // namespace gpuwait::importing
