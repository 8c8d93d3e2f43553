#include "os/foreground.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <iostream>

#include "os/child_process.hpp"
#include "os/standard_streams.hpp"
#include "text/printable.hpp"

namespace gpuwait {
namespace {

sigset_t signal_set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

timespec as_timespec(Nanos length) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(length);
  return {.tv_sec = seconds.count(), .tv_nsec = (length - seconds).count()};
}

}  // namespace

Foreground::Foreground(std::vector<std::string> words, const std::map<std::string, std::string>& environment,
                       Orphaned orphaned) {
  const ExecArguments exec(std::move(words), environment);
  sigfillset(&passed_on_);
  // The first three must stop this process too, for the shell's job control. Its own writes raise the others.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ}) sigdelset(&passed_on_, signal);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &passed_on_, &before);
  // If our caller left SIGCHLD ignored, the system would discard the program's exit status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  start_witness();

  pid_ = check_system(fork(), "starting the program");
  if (pid_ != 0) {
    // Nobody may be reading our messages, and the trace must still be written.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    return;
  }
  if (orphaned == Orphaned::dies) prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::ignore = std::signal(SIGCHLD, on_child);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  execvpe(*exec.argv(), exec.argv(), exec.envp());
  const int error = errno;
  std::cerr << printable(*exec.argv()) << ": cannot be started: " << std::strerror(error) << '\n';
  _exit(error == ENOENT ? 127 : 126);
}

// A signal that was sent to the process group has reached the program already, and must not be passed on. A
// signal does not say where it was sent, so the witness, a third process of the group, is asked whether it
// got the signal too. It ends when this process does.
void Foreground::start_witness() {
  std::array<int, 2> ends{};
  check_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "starting the program");
  witness_ = Descriptor(ends[0]);
  const Descriptor line(ends[1]);
  if (check_system(fork(), "starting the program") != 0) return;
  witness_ = {};
  release_standard_output();
  prctl(PR_SET_NAME, "signal-witness");  // or `pkill gpuwait` would look like a signal to the group
  for (int signal = 0; read(line.get(), &signal, sizeof signal) == sizeof signal;) {
    const sigset_t asked = signal_set_of(signal);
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
  if (signal == SIGINT || signal == SIGTERM)
    stopping_until_ = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  if (signal > 0 && signal != SIGCHLD && !reached_the_group(signal)) kill(pid_, signal);
  status_ = status_if_ended(pid_);
  return status_.has_value();
}

bool Foreground::failed_to_start() const {
  return status_ && WIFEXITED(*status_) && (WEXITSTATUS(*status_) == 126 || WEXITSTATUS(*status_) == 127);
}

std::optional<std::string> Foreground::failure() const {
  const int status = status_.value_or(0);
  // A shell or a launcher passes a signal on as 128 more than its number.
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  if (status == 0 || signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGPIPE)
    return std::nullopt;
  return fate_of(status);
}

void Foreground::exit_as_it_did() const {
  const int status = status_.value_or(0);
  if (!WIFSIGNALED(status)) std::exit(WEXITSTATUS(status));
  // A core file of ours would replace the program's.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int signal = WTERMSIG(status);
  const sigset_t fatal = signal_set_of(signal);
  std::ignore = std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  std::ignore = raise(signal);
  std::exit(128 + signal);
}

}  // namespace gpuwait
