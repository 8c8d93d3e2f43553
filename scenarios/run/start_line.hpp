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

// What all task threads of all workers share, in memory that the runner hands down: where they meet for each
// round, and how many of them still measure.
class StartLine {
 public:
  static StartLine create();
  explicit StartLine(Descriptor memory);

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
