#include "cli/interruption.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <string>
#include <tuple>

#include "trace/host_clock.hpp"

namespace gpuwait {
namespace {

std::atomic<int> noted_signal{0};
std::atomic<Nanos> noted_at{};

// `timeout` signals its child and then the child's group, which is not a user who insists.
void note(int signal) {
  const Nanos now = read_clock(CLOCK_MONOTONIC);
  if (noted_signal == 0) {
    noted_at = now;
    noted_signal = signal;
  } else if (signal == SIGINT && now - noted_at.load() > std::chrono::milliseconds(200)) {
    _exit(128 + signal);
  }
}

}  // namespace

Interrupted::Interrupted(int signal)
    : std::runtime_error(signal == SIGINT ? "interrupted by Ctrl-C"
                                          : "interrupted by a signal: " + std::string(strsignal(signal))),
      signal_(signal) {}

void defer_interruptions() {
  std::ignore = std::signal(SIGINT, note);
  std::ignore = std::signal(SIGTERM, note);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, note) == SIG_IGN) std::ignore = std::signal(SIGHUP, SIG_IGN);
}

void check_interruption() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
}

}  // namespace gpuwait
