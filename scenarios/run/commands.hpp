#pragma once

#include <deque>
#include <functional>

#include "collectors/record/spool_folder.hpp"
#include "os/child_process.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// The command's program. Throws an InputError if there is none.
std::filesystem::path locate(const CommandSpec& spec);

// The real programs of one point, running and recorded. Each ends, with its process group, at destruction.
class RunningCommands {
 public:
  // `meanwhile` is called many times a second while this waits, and may throw.
  RunningCommands(const std::vector<CommandSpec>& specs,
                  const std::map<std::string, std::string>& environment, HostClock clock,
                  std::function<void()> meanwhile);

  // Until each has done GPU work, or closed its range, and then has had its time to settle.
  void wait_until_ready();
  void wait(Nanos length);
  // Throws a RunError if one has ended.
  void check();
  // Ends them, and gives what each did.
  std::vector<Trace> finish();

 private:
  struct Running {
    Running(const CommandSpec& command, const std::map<std::string, std::string>& environment,
            HostClock clock);
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running();

    [[nodiscard]] bool has_worked() const;

    const CommandSpec* spec;
    SpoolFolder spool;
    ChildProcess process;
  };

  HostClock clock_;
  std::function<void()> meanwhile_;
  std::deque<Running> running_;
};

}  // namespace gpuwait
