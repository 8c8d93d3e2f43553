#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/time.hpp"

namespace gpuwait {

// The two arrays that exec takes. They are built before the fork, after which a child may not allocate.
class ExecArguments {
 public:
  // The environment is this process's, with `changes`.
  ExecArguments(std::vector<std::string> words, const std::map<std::string, std::string>& changes);
  ExecArguments(const ExecArguments&) = delete;
  ExecArguments& operator=(const ExecArguments&) = delete;

  [[nodiscard]] char* const* argv() const { return argv_.data(); }
  [[nodiscard]] char* const* envp() const { return envp_.data(); }

 private:
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
};

// As waitpid gives it. Does not block.
std::optional<int> status_if_ended(pid_t child);

// "was killed by signal 9 (Killed)".
std::string fate_of(int status);

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // on top of this process's
  std::map<int, int> descriptors;                  // the child's number, and ours
  int signal_if_orphaned = 0;
};

// A process started by exec, in a process group of its own: Ctrl-C reaches only its parent, which decides how
// it ends. Its standard output goes to standard error. If it still runs at destruction, it is killed.
class ChildProcess {
 public:
  // Throws a RunError if the program cannot be started.
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Whether it has ended.
  bool wait(Nanos timeout);
  [[nodiscard]] bool has_succeeded() const { return status_ == 0; }
  // "was killed by signal 9 (Killed)", once it has ended.
  [[nodiscard]] std::string fate() const;

 private:
  pid_t pid_;
  std::optional<int> status_;
};

// Looks along PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace gpuwait
