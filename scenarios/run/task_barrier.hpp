#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "os/descriptor.hpp"
#include "os/host_clock.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

struct Round {
  Time start;
  bool measured = false;
};

// The most rounds that a pass spends on warming up.
int warmup_rounds(const Timing& pass);

// Keeps the task threads of all workers in step, through shared memory that they inherit from the runner. It
// holds the start time of a pass, a barrier before each round, and the count of threads that still measure.
class TaskBarrier {
 public:
  static TaskBarrier create();
  explicit TaskBarrier(Descriptor memory);

  [[nodiscard]] int descriptor() const { return memory_.get(); }

  // The runner calls it before each pass, while no task runs.
  void reset(int threads, Time start);
  [[nodiscard]] Time start() const;

  // Waits for all threads. Absent when the rounds are over, or on `stop`.
  std::optional<Round> next_round(const Timing& pass, const HostClock& clock, const std::atomic<bool>& stop);
  [[nodiscard]] int rounds_measured() const;

  // Each thread says once that its last measured job has ended.
  void finish_measuring();
  [[nodiscard]] bool anyone_measuring() const;

 private:
  struct State;

  Descriptor memory_;
  std::shared_ptr<State> state_;
};

}  // namespace gpuwait
