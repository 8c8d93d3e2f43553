#include "scenarios/worker/serve.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <thread>

#include "probes/unsupported.hpp"
#include "scenarios/plan/plan.hpp"
#include "scenarios/run/channel.hpp"

namespace gpuwait {
namespace {

using namespace std::chrono_literals;

class Server {
 public:
  Server(Backend& backend, Channel& runner) : backend_(backend), runner_(runner) {}

  Reply operator()(const Hello& hello) {
    scenario_ = load_scenario(hello.scenario);
    return backend_.start(hello);
  }
  Reply operator()(const Prepare& order) {
    const Mix& whole = scenario_.mixes.at(order.point);
    mix_ = order.alone ? alone(whole, *order.alone) : whole;
    backend_.prepare(mix_, order, scenario_.source.seed, barrier_);
    return Done{};
  }
  Reply operator()(ReadClock /*request*/) { return backend_.read_clock(); }
  Reply operator()(Run /*request*/) {
    backend_.run([&] {
      runner_.send(Reply(Alive{}));
      return !runner_.hung_up(0ms);
    });
    return Done{};
  }
  Reply operator()(Collect /*request*/) { return backend_.collect(); }

 private:
  Backend& backend_;
  Channel& runner_;
  TaskBarrier barrier_{Descriptor(barrier_descriptor)};
  Scenario scenario_;
  Mix mix_;
};

Failure::Kind kind_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return Failure::Kind::bad_input;
  return dynamic_cast<const Unsupported*>(&error) != nullptr ? Failure::Kind::unsupported
                                                             : Failure::Kind::broken;
}

}  // namespace

// It leaves by _exit, because CUDA's and CUPTI's exit handlers can hang beside threads that are still stuck.
void serve(Backend& backend) {
  prctl(PR_SET_NAME, "gpuwait-worker");
  // A helper program that the driver starts must not hold the connection open after this process has died.
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  Channel runner{Descriptor(channel_descriptor)};
  // The main thread may be deep in the driver when the runner goes.
  std::thread([&] {
    while (!runner.hung_up(1h)) {
    }
    std::this_thread::sleep_for(700ms);
    _exit(1);
  }).detach();

  Server server(backend, runner);
  try {
    while (!runner.ended()) {
      if (const auto request = runner.receive<Request>(1h)) runner.send(std::visit(server, *request));
    }
  } catch (const std::exception& error) {
    runner.send(Reply(Failure{.kind = kind_of(error), .message = error.what()}));
    _exit(1);
  }
  _exit(0);
}

}  // namespace gpuwait
