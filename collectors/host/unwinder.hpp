#pragma once

#include <map>
#include <vector>

#include "collectors/host/modules.hpp"
#include "collectors/host/snapshot.hpp"
#include "collectors/host/stack_table.hpp"

namespace gpuwait::host {

// Turns snapshots of a native process's threads into stacks. Reading names and lines can take seconds, so
// stacks hold addresses until the sampling is over. The modules and the memory must outlive it.
class Unwinder {
 public:
  Unwinder(pid_t pid, Modules& modules, const ProcessMemory& memory);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder() = default;

  // An id that only name_stacks() understands.
  Maybe<StackId> stack_of(const Snapshot& snapshot);
  // For each of those ids, its stack in the table, which must be the same one each time.
  const std::vector<Maybe<StackId>>& name_stacks(StackTable& table);
  [[nodiscard]] std::size_t stacks() const { return calls_.size(); }

 private:
  struct Walk {
    std::vector<Address> addresses;  // the innermost first; each lies in its call
    bool is_whole = false;
  };

  Walk walk(const Snapshot& snapshot, std::optional<Address> frame_pointer);
  Walk walk_asleep(const Snapshot& snapshot);
  [[nodiscard]] bool can_have_called(Address call, Address callee) const;

  pid_t pid_;
  Modules* modules_;
  const ProcessMemory* memory_;
  Nanos next_refresh_{};
  // Of the walk in progress, for libdw's callbacks.
  const Snapshot* snapshot_ = nullptr;
  std::optional<Address> frame_pointer_;

  using Call = std::pair<Maybe<StackId>, Address>;
  Table<StackId, Call> calls_;
  Interner<StackId, Call> call_ids_{calls_};
  std::map<Address, std::vector<CodeLine>> lines_;
  std::vector<Maybe<StackId>> named_;
};

}  // namespace gpuwait::host
