#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "collectors/join/records.hpp"

namespace gpuwait::joining {

// Turns a profiler's numbers into rows of the trace's processes, devices and streams, adding each when it is
// first asked for. The records must outlive it.
class IdMap {
 public:
  explicit IdMap(Records& records);

  ProcessId process(Pid pid);
  [[nodiscard]] bool has_process(Pid pid) const { return processes_.contains(pid); }
  DeviceId device(Pid pid, std::int64_t number);
  StreamId stream(const Place& place);
  // The row under which a process's page migrations on one GPU are listed.
  StreamId migrations(const Place& place);

  // The one device that a context-switch event can mean.
  [[nodiscard]] std::optional<DeviceId> device_of_switch(Number gpu) const;
  // Whether several processes' GPUs were matched by nothing but the numbers that each gave them.
  [[nodiscard]] bool matched_by_number() const;
  // Once every stream is known: a device keeps its first process's number for it, unless that is taken.
  void make_ordinals_unique();

 private:
  Records* records_;
  std::map<Pid, ProcessId> processes_;
  std::map<std::pair<Pid, std::int64_t>, DeviceId> numbered_;
  std::map<std::string, DeviceId> identified_;
  std::map<Number, std::vector<DeviceId>> by_gpu_id_;
  std::map<std::tuple<Pid, std::uint32_t, std::optional<std::uint32_t>, Number>, StreamId> streams_;
  std::map<std::pair<Pid, std::int64_t>, StreamId> migrations_;
  std::set<Pid> guessed_;
};

}  // namespace gpuwait::joining
