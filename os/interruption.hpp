#pragma once

#include <stdexcept>

namespace gpuwait {

class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int signal);

  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

// Ctrl-C, SIGTERM, SIGHUP and a closed pipe still end the program, but leave no temporary file. A write past
// the limit on a file's size fails like any other. Programs that we start inherit none of this.
void tidy_up_on_signals();

// From here on Ctrl-C, SIGTERM and SIGHUP are only noted, so that a run can stop in good order. A second
// Ctrl-C ends the program at once; its workers then leave by themselves.
void defer_interruptions();

// Throws Interrupted if one of them has come.
void check_interruption();

// Notes a file, or a folder of files, to remove if a signal ends the program before its owner can.
// Only the pointer is kept, so `path` must stay valid until forget_temporary().
void remember_temporary(const char* path);
void forget_temporary(const char* path);

// Safe in a signal handler.
void remove_temporary_files();

}  // namespace gpuwait
