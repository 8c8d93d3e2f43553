#pragma once

#include <functional>

#include "scenarios/run/protocol.hpp"
#include "scenarios/run/start_line.hpp"

namespace gpuwait {

// A worker's work on the GPU, apart from its talk with the runner.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Greeting start(const Hello& hello) = 0;
  virtual TimerReading read_clock() = 0;
  // `mix` stays valid until the next call.
  virtual void prepare(const Mix& mix, const Prepare& order, std::uint64_t seed, StartLine& line) = 0;
  // Must call `go_on` many times a second, and leave the GPU idle soon after it returns false.
  virtual void run(const std::function<bool()>& go_on) = 0;
  virtual ProcessLog collect() = 0;
};

// A worker process's whole life. It ends within a second of the runner's hanging up or dying.
[[noreturn]] void serve(Backend& backend);

}  // namespace gpuwait
