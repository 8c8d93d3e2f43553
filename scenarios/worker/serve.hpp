#pragma once

#include <functional>
#include <memory>
#include <string>

#include "scenarios/run/protocol.hpp"
#include "scenarios/run/task_barrier.hpp"

namespace gpuwait {

// A worker's work on the GPU, apart from its messages to and from the runner.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Greeting start(const Hello& hello) = 0;
  virtual TimerReading read_clock() = 0;
  // `mix` stays valid until the next call.
  virtual void prepare(const Mix& mix, const Prepare& order, std::uint64_t seed, TaskBarrier& barrier) = 0;
  // Must call `go_on` many times a second, and leave the GPU idle soon after it returns false.
  virtual void run(const std::function<bool()>& go_on) = 0;
  virtual ProcessLog collect() = 0;
};

// The main function of a worker. It exits within a second after the runner closes the connection or dies.
[[noreturn]] void serve(Backend& backend);

std::unique_ptr<Backend> make_cuda_backend();

// The version and path of the CUPTI that a worker would use. Throws a RunError if there is none.
std::string describe_cupti();

}  // namespace gpuwait
