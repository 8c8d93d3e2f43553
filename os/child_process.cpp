#include "os/child_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "os/descriptor.hpp"

namespace gpuwait {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A copy with a number that no child is to get.
Descriptor out_of_the_way(int descriptor) {
  return Descriptor(check_system(fcntl(descriptor, F_DUPFD_CLOEXEC, 16), "starting a process"));
}

// The end to read from, and the end to write to.
std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  check_system(pipe2(ends.data(), O_CLOEXEC), "starting a process");
  Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  return {std::move(reading), out_of_the_way(writing.get())};
}

void reap(pid_t pid) {
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// A child writes its errno if the exec fails. If not, the exec closes the pipe.
void await_exec(pid_t pid, const Descriptor& pipe, const std::filesystem::path& program) {
  int error = 0;
  while (read(pipe.get(), &error, sizeof error) < 0 && errno == EINTR) {
  }
  if (error == 0) return;
  reap(pid);
  throw RunError(fmt::format("{} while starting {}", std::strerror(error), program.string()));
}

// A link keeps its name, by which a Python environment is found. Our own shows as the program that it is.
std::string name_for(const std::filesystem::path& program) {
  return program == "/proc/self/exe" ? std::filesystem::weakly_canonical(program) : program;
}

pid_t start(const Command& command) {
  std::vector<std::string> words = command.arguments;
  words.insert(words.begin(), name_for(command.program));
  std::vector<std::string> variables = environment_with(command.environment);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  std::map<int, Descriptor> copies;
  for (const auto& [theirs, ours] : command.descriptors) copies[theirs] = out_of_the_way(ours);
  auto [from_child, to_parent] = make_pipe();

  const pid_t pid = check_system(fork(), "starting a process");
  if (pid != 0) {
    to_parent = {};
    await_exec(pid, from_child, command.program);
    return pid;
  }
  // The parent has threads, so nothing from here to the exec may allocate.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, command.signal_if_orphaned);
  // Outside the terminal's foreground group, a write to it could otherwise stop the child.
  std::ignore = std::signal(SIGTTOU, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (const auto& [theirs, copy] : copies) dup2(copy.get(), theirs);
  execve(command.program.c_str(), arguments.data(), environment.data());
  const int error = errno;
  std::ignore = write(to_parent.get(), &error, sizeof error);
  _exit(127);
}

}  // namespace

ChildProcess::ChildProcess(const Command& command) : pid_(start(command)) {}

ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(pid_, SIGKILL);
  reap(pid_);
}

bool ChildProcess::wait(Nanos patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = status;
    } else if (std::chrono::steady_clock::now() >= deadline) {
      return false;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return true;
}

std::string ChildProcess::fate() const {
  if (!status_) return "closed its connection";
  const int status = *status_;
  if (!WIFSIGNALED(status)) return fmt::format("ended with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path program = std::filesystem::path(folder) / name;
    if (folder.empty() || access(program.c_str(), X_OK) != 0) continue;
    if (std::filesystem::is_regular_file(program)) return program;
  }
  return std::nullopt;
}

}  // namespace gpuwait
