#include "collectors/join/id_map.hpp"

#include <fmt/format.h>

namespace gpuwait::joining {

IdMap::IdMap(Records& records) : records_(&records) {
  for (const Process& row : records.trace.processes) processes_[row.pid] = records.trace.processes.id_of(row);
}

ProcessId IdMap::process(Pid pid) {
  if (const auto found = processes_.find(pid); found != processes_.end()) return found->second;
  std::string name = pid ? std::to_string(*pid) : "unknown process";
  const auto program = records_->programs.find(pid);
  if (pid && program != records_->programs.end()) {
    const std::string file = program->second.substr(program->second.rfind('/') + 1);
    if (!file.empty()) name = fmt::format("{}:{}", file, *pid);
  }
  Process row{.name = name, .pid = pid};
  const auto rank = records_->ranks.find(records_->ranks.contains(pid) ? pid : std::nullopt);
  if (rank != records_->ranks.end()) row.rank = rank->second;
  return processes_[pid] = records_->trace.processes.add(std::move(row));
}

DeviceId IdMap::device(Pid pid, std::int64_t number) {
  if (const auto found = numbered_.find({pid, number}); found != numbered_.end()) return found->second;
  Gpu gpu = records_->find_gpu(pid, number);
  std::string identity = gpu.device.uuid;
  if (identity.empty() && gpu.id) identity = fmt::format("id {}", *gpu.id);
  if (identity.empty()) {
    identity = fmt::format("number {}", number);
    guessed_.insert(pid);
  }
  const auto [entry, is_new] = identified_.try_emplace(identity);
  if (is_new) {
    entry->second = records_->trace.devices.add(std::move(gpu.device));
    by_gpu_id_[gpu.id].push_back(entry->second);
  }
  return numbered_[{pid, number}] = entry->second;
}

StreamId IdMap::stream(const Place& place) {
  // A context lies on one device. Where it is known it decides, since PyTorch's syncs may name another
  // device.
  const Number device_number = place.context == 0 ? Number(place.device) : std::nullopt;
  const auto [entry, is_new] = streams_.try_emplace({place.pid, place.context, place.stream, device_number});
  if (!is_new) return entry->second;

  Stream stream{.process = process(place.pid),
                .device = device(place.pid, place.device),
                .context = place.context,
                .name = place.stream ? fmt::format("stream {}", *place.stream) : "unknown stream",
                .number = place.stream};
  if (place.stream) {
    const auto traits = records_->streams.find({place.pid, place.context, *place.stream});
    if (traits != records_->streams.end()) {
      stream.priority = traits->second.priority;
      stream.kind = traits->second.kind;
      stream.partition = traits->second.partition;
      stream.partition_sms = traits->second.partition_sms;
    }
  }
  return entry->second = records_->trace.streams.add(std::move(stream));
}

StreamId IdMap::migrations(const Place& place) {
  const auto [entry, is_new] = migrations_.try_emplace({place.pid, place.device});
  if (is_new) {
    entry->second = records_->trace.streams.add({.process = process(place.pid),
                                                 .device = device(place.pid, place.device),
                                                 .context = place.context,
                                                 .name = "page migrations"});
  }
  return entry->second;
}

std::optional<DeviceId> IdMap::device_of_switch(Number gpu) const {
  const auto found = gpu ? by_gpu_id_.find(gpu) : by_gpu_id_.end();
  // MIG instances share their GPU's id.
  if (found != by_gpu_id_.end()) {
    return found->second.size() == 1 ? std::optional(found->second.front()) : std::nullopt;
  }
  const bool unnumbered = !gpu || by_gpu_id_.contains(std::nullopt);
  return unnumbered && identified_.size() == 1 ? std::optional(DeviceId{}) : std::nullopt;
}

bool IdMap::matched_by_number() const {
  return !guessed_.empty() && numbered_.begin()->first.first != numbered_.rbegin()->first.first;
}

void IdMap::make_ordinals_unique() {
  std::set<int> taken;
  std::vector<Device*> displaced;
  for (Device& device : records_->trace.devices) {
    if (!taken.insert(device.ordinal).second) displaced.push_back(&device);
  }
  int next = 0;
  for (Device* device : displaced) {
    while (taken.contains(next)) ++next;
    device->ordinal = next++;
  }
}

}  // namespace gpuwait::joining
