#include "tests/cli/program.hpp"

#include <fcntl.h>

#include "os/descriptor.hpp"

namespace gpuwait {

std::ostream& operator<<(std::ostream& out, const Ending& ending) {
  return out << ending.fate << '\n' << ending.err << ending.out;
}

Program::Program(const std::vector<std::string>& arguments,
                 const std::map<std::string, std::string>& environment)
    : Program(std::filesystem::read_symlink("/proc/self/exe").replace_filename("gpuwait"), arguments,
              environment) {}

Program::Program(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 const std::map<std::string, std::string>& environment) {
  const auto create = [&](const char* name) {
    return Descriptor(
        check_system(open((folder_ / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "testing"));
  };
  const Descriptor out = create("out");
  const Descriptor err = create("err");
  process_.emplace(Command{.program = program,
                           .arguments = arguments,
                           .environment = environment,
                           .descriptors = {{STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}}});
}

bool Program::wait_to_say(const std::string& text) {
  while (bytes_of(folder_ / "err").find(text) == std::string::npos) {
    if (process_->wait(std::chrono::milliseconds(10))) return false;
  }
  return true;
}

Ending Program::finish(Nanos patience) {
  return {.fate = process_->wait(patience) ? process_->fate() : "is still running",
          .out = bytes_of(folder_ / "out"),
          .err = bytes_of(folder_ / "err")};
}

}  // namespace gpuwait
