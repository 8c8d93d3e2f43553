#pragma once

#include <cstdint>
#include <optional>

#include "trace/id.hpp"

namespace gpuwait {

class TraceIndex;

// A task that could not keep up with its schedule.
struct Overload {
  TaskId task{};
  std::int64_t backlog = 0;  // the most earlier jobs that were unfinished at a release
  std::int64_t never_launched = 0;

  bool operator==(const Overload&) const = default;
};

// A periodic or Poisson task whose backlog keeps growing through a window, or any that left jobs unlaunched.
std::optional<Overload> find_overload(const TraceIndex& index, TaskId task);

}  // namespace gpuwait
