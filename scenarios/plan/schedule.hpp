#pragma once

#include <cstdint>
#include <random>

#include "scenarios/scenario.hpp"

namespace gpuwait {

// When one copy of a task releases its jobs. The draws depend on the seed, the task's name, the copy and the
// pass, and on nothing else: every point of a sweep gets the same ones, on any machine.
class Schedule {
 public:
  Schedule(const TaskSpec& task, std::uint64_t seed, std::uint32_t copy, std::uint32_t pass);

  // For periodic and Poisson releases, the time from the start. Otherwise, the time from the round's start or
  // from the last job's end.
  Nanos next();

 private:
  ReleaseSpec release_;
  std::mt19937_64 random_;
  Nanos base_{};
};

}  // namespace gpuwait
