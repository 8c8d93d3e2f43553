#include "os/interruption.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <string>
#include <tuple>

#include "os/host_clock.hpp"

namespace gpuwait {
namespace {

std::atomic<int> noted_signal{0};
std::atomic<Nanos> noted_at{};
std::atomic<pid_t> owner{0};

void handle_unless_ignored(int signal, void (*handler)(int)) {
  if (std::signal(signal, handler) == SIG_IGN) std::ignore = std::signal(signal, SIG_IGN);
}

void tidy_up_and_end(int signal) {
  // A child has this handler until it starts its own program.
  if (getpid() == owner) remove_temporary_files();
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = raise(signal);
}

// A second Ctrl-C ends the program. One that follows within 200 ms does not count as second, because the
// `timeout` command sends each signal twice: to its child, and to the child's group.
void note(int signal) {
  const Nanos now = read_clock(CLOCK_MONOTONIC);
  if (noted_signal == 0) {
    noted_at = now;
    noted_signal = signal;
  } else if (signal == SIGINT && now - noted_at.load() > std::chrono::milliseconds(200)) {
    remove_temporary_files();
    _exit(128 + signal);
  }
}

// Several times as many as any command has at once.
std::array<std::atomic<const char*>, 64> temporary_paths{};

void replace_temporary(const char* old, const char* with) {
  for (std::atomic<const char*>& slot : temporary_paths) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, with)) return;
  }
}

// A signal handler may not call readdir, which allocates.
void remove_files_in(const char* path) {
  const int folder = ::open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  std::array<char, 4096> entries{};
  for (long size = 0; (size = ::syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    decltype(dirent64::d_reclen) length = 0;
    for (const char* entry = entries.data(); entry < entries.data() + size; entry += length) {
      std::memcpy(&length, entry + offsetof(dirent64, d_reclen), sizeof length);
      ::unlinkat(folder, entry + offsetof(dirent64, d_name), 0);
    }
  }
  ::close(folder);
}

// Another thread may be adding files meanwhile.
void remove_folder(const char* path) {
  for (int tries = 0; tries < 8 && ::rmdir(path) != 0 && errno == ENOTEMPTY; ++tries) remove_files_in(path);
}

}  // namespace

Interrupted::Interrupted(int signal)
    : std::runtime_error(signal == SIGINT ? "interrupted by Ctrl-C"
                                          : "interrupted by a signal: " + std::string(strsignal(signal))),
      signal_(signal) {}

void tidy_up_on_signals() {
  owner = getpid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) handle_unless_ignored(signal, tidy_up_and_end);
  handle_unless_ignored(SIGXFSZ, [](int /*signal*/) {});
}

void defer_interruptions() {
  std::ignore = std::signal(SIGINT, note);
  std::ignore = std::signal(SIGTERM, note);
  handle_unless_ignored(SIGHUP, note);  // as it is under nohup
}

void check_interruption() {
  if (noted_signal != 0) throw Interrupted(noted_signal);
}

void remember_temporary(const char* path) { replace_temporary(nullptr, path); }

void forget_temporary(const char* path) { replace_temporary(path, nullptr); }

void remove_temporary_files() {
  for (const std::atomic<const char*>& slot : temporary_paths) {
    if (const char* path = slot; path != nullptr && ::unlink(path) != 0) remove_folder(path);
  }
}

}  // namespace gpuwait
