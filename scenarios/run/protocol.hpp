#pragma once

// The runner asks, and a worker answers each request once. During a pass it also sends heartbeats.

#include <variant>

#include "probes/clock_reader.hpp"
#include "scenarios/loader.hpp"
#include "scenarios/run/logs.hpp"

namespace gpuwait {

// The descriptors that a child of the runner starts with.
inline constexpr int channel_descriptor = 3;
inline constexpr int barrier_descriptor = 4;

// Answered with Greeting.
struct Hello {
  ScenarioInput scenario;
  int device = 0;
  bool cupti = true;
  WaitMode wait = WaitMode::spin;
  bool mps = false;
  Nanos clock_origin{};

  static auto fields(auto& self) {
    return std::tie(self.scenario, self.device, self.cupti, self.wait, self.mps, self.clock_origin);
  }
};

// Answered with Done, once everything is allocated and loaded.
struct Prepare {
  std::size_t point = 0;
  std::optional<std::size_t> alone;  // the task, if it is to run on its own
  std::size_t pass = 0;
  std::size_t process = 0;
  int copy = 0;
};

struct ReadClock {};  // answered with TimerReading
struct Run {};        // answered with Done, once the GPU is idle again
struct Collect {};    // answered with ProcessLog

using Request = std::variant<Hello, Prepare, ReadClock, Run, Collect>;

struct Greeting {
  std::string cupti_version;

  static auto fields(auto& self) { return std::tie(self.cupti_version); }
};

struct Done {};
struct Alive {};

// The answer to any request that failed. The worker then exits.
struct Failure {
  enum class Kind : std::uint8_t { broken, bad_input, unsupported };

  Kind kind = Kind::broken;
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.message); }
};

using Reply = std::variant<Done, Alive, Greeting, TimerReading, ProcessLog, Failure>;

}  // namespace gpuwait
