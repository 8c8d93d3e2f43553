#include "os/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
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

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A copy with a number above all those that Command::descriptors uses, so that dup2 cannot overwrite it.
Descriptor renumbered(int descriptor) {
  return Descriptor(check_system(fcntl(descriptor, F_DUPFD_CLOEXEC, 16), "starting a process"));
}

// The end to read from, and the end to write to.
std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  check_system(pipe2(ends.data(), O_CLOEXEC), "starting a process");
  Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  return {std::move(reading), renumbered(writing.get())};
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

// The child's argv[0]. Links are not resolved, since Python finds its environment by the link's path. Only
// /proc/self/exe is, so that `ps` shows gpuwait's name.
std::string name_for(const std::filesystem::path& program) {
  return program == "/proc/self/exe" ? std::filesystem::weakly_canonical(program) : program;
}

pid_t start(const Command& command) {
  std::vector<std::string> words = command.arguments;
  words.insert(words.begin(), name_for(command.program));
  const ExecArguments exec(std::move(words), command.environment);
  std::map<int, Descriptor> copies;
  for (const auto& [theirs, ours] : command.descriptors) copies[theirs] = renumbered(ours);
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
  execve(command.program.c_str(), exec.argv(), exec.envp());
  const int error = errno;
  std::ignore = write(to_parent.get(), &error, sizeof error);
  _exit(127);
}

}  // namespace

ExecArguments::ExecArguments(std::vector<std::string> words,
                             const std::map<std::string, std::string>& changes)
    : words_(std::move(words)), argv_(pointers_to(words_)) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) variables_.push_back(text);
  }
  for (const auto& [name, value] : changes) variables_.push_back(fmt::format("{}={}", name, value));
  envp_ = pointers_to(variables_);
}

std::optional<int> status_if_ended(pid_t child) {
  int status = 0;
  return waitpid(child, &status, WNOHANG) == 0 ? std::nullopt : std::optional(status);
}

ChildProcess::ChildProcess(const Command& command) : pid_(start(command)) {}

ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(pid_, SIGKILL);
  reap(pid_);
}

bool ChildProcess::wait(Nanos timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!status_) {
    status_ = status_if_ended(pid_);
    if (status_) break;
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::string fate_of(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("ended with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

std::string ChildProcess::fate() const { return status_ ? fate_of(*status_) : "closed its connection"; }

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
