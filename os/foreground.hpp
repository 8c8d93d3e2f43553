#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/time.hpp"

namespace gpuwait {

// A program that runs as if gpuwait were not between it and its caller: it has our descriptors, terminal and
// process group, and gets each of our signals once.
class Foreground {
 public:
  enum class Orphaned : bool { dies, lives };

  // A program that cannot be started says so and ends with 127 or 126, as under a shell.
  Foreground(std::vector<std::string> words, const std::map<std::string, std::string>& environment,
             Orphaned orphaned = Orphaned::dies);

  // Passes signals on meanwhile. True once the program has ended.
  bool wait(Nanos patience);
  [[nodiscard]] bool failed_to_start() const;
  // Once it has ended: "ended with status 1", unless it succeeded or was told to stop.
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] bool has_succeeded() const { return status_ == 0; }
  // Whether it was sent SIGINT or SIGTERM in the last minute. Any thread may ask.
  [[nodiscard]] bool is_being_stopped() const {
    return std::chrono::steady_clock::now() < stopping_until_.load();
  }
  [[nodiscard]] pid_t pid() const { return pid_; }
  // Ends this process in the way that the program ended.
  [[noreturn]] void exit_as_it_did() const;

 private:
  void start_witness();
  [[nodiscard]] bool reached_the_group(int signal) const;

  sigset_t passed_on_{};
  Descriptor witness_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::atomic<std::chrono::steady_clock::time_point> stopping_until_;
};

}  // namespace gpuwait
