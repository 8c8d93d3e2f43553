#include "os/foreground.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "text/printable.hpp"

namespace gpuwait {
namespace {

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

timespec as_timespec(Nanos length) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(length);
  return {.tv_sec = seconds.count(), .tv_nsec = (length - seconds).count()};
}

[[noreturn]] void become(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  std::cerr << printable(words[0]) << ": cannot be started: " << std::strerror(error) << '\n';
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

Foreground::Foreground(std::vector<std::string> words,
                       const std::map<std::string, std::string>& environment) {
  sigfillset(&passed_on_);
  // The shell must see us stop with the program. The last two come of our own writes.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ}) sigdelset(&passed_on_, signal);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &passed_on_, &before);
  // Were it ignored, the program's status would be thrown away.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  start_witness();

  pid_ = check_system(fork(), "starting the program");
  if (pid_ != 0) {
    // Nobody may be reading our messages, and the trace must still be written.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ignore = std::signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  become(words);
}

// A signal does not say whether it was sent to us or to our group, where the program has had it already.
// A third member of the group can tell. It ends when we do.
void Foreground::start_witness() {
  std::array<int, 2> ends{};
  check_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "starting the program");
  witness_ = Descriptor(ends[0]);
  const Descriptor line(ends[1]);
  if (check_system(fork(), "starting the program") != 0) return;
  witness_ = {};
  prctl(PR_SET_NAME, "signal-witness");  // so that `pkill gpuwait` does not pass for the group
  for (int signal = 0; read(line.get(), &signal, sizeof signal) == sizeof signal;) {
    const sigset_t asked = only(signal);
    const timespec patience = as_timespec(std::chrono::milliseconds(20));
    const bool had_it = sigtimedwait(&asked, nullptr, &patience) == signal;
    std::ignore = write(line.get(), &had_it, sizeof had_it);
  }
  _exit(0);
}

bool Foreground::reached_the_group(int signal) const {
  bool had_it = false;
  if (write(witness_.get(), &signal, sizeof signal) > 0)
    std::ignore = read(witness_.get(), &had_it, sizeof had_it);
  // The program may have left the group.
  return had_it && getpgid(pid_) == getpgrp();
}

bool Foreground::wait(Nanos patience) {
  if (status_) return true;
  const timespec timeout = as_timespec(patience);
  const int signal = sigtimedwait(&passed_on_, nullptr, &timeout);
  if (signal > 0 && signal != SIGCHLD && !reached_the_group(signal)) kill(pid_, signal);
  if (int status = 0; waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

bool Foreground::failed_to_start() const {
  return status_ && WIFEXITED(*status_) && (WEXITSTATUS(*status_) == 126 || WEXITSTATUS(*status_) == 127);
}

void Foreground::end_alike() const {
  const int status = status_.value_or(0);
  if (!WIFSIGNALED(status)) std::exit(WEXITSTATUS(status));
  // A core file of ours would replace the program's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int signal = WTERMSIG(status);
  const sigset_t fatal = only(signal);
  std::ignore = std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  std::ignore = raise(signal);
  std::exit(128 + signal);
}

}  // namespace gpuwait
