#pragma once

#include <string>
#include <vector>

#include "os/child_process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace gpuwait {

struct Ending {
  std::string fate;  // "ended with status 0"
  std::string out;
  std::string err;

  [[nodiscard]] bool exited(int status) const {
    return fate == "ended with status " + std::to_string(status);
  }
};

std::ostream& operator<<(std::ostream& out, const Ending& ending);

// The gpuwait that lies beside the test program, running.
class Program {
 public:
  explicit Program(const std::vector<std::string>& arguments,
                   const std::map<std::string, std::string>& environment = {});
  // Another program.
  Program(const std::filesystem::path& program, const std::vector<std::string>& arguments,
          const std::map<std::string, std::string>& environment);

  [[nodiscard]] pid_t pid() const { return process_->pid(); }
  // Whether the text has come on standard error before the program ended.
  bool wait_to_say(const std::string& text);
  Ending finish(Nanos patience = std::chrono::minutes(4));

 private:
  ScratchFolder folder_;
  std::optional<ChildProcess> process_;
};

inline Ending run_gpuwait(const std::vector<std::string>& arguments) { return Program(arguments).finish(); }

}  // namespace gpuwait
