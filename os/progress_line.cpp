#include "os/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "text/printable.hpp"

namespace gpuwait {

ProgressLine::ProgressLine(std::string doing, InLogs in_logs)
    : doing_(std::move(doing)),
      thread_([this, in_logs](const std::stop_token& stop) { show(stop, in_logs); }) {}

void ProgressLine::set_done(double share) {
  const std::scoped_lock lock(mutex_);
  done_ = share;
}

void ProgressLine::show(const std::stop_token& stop, InLogs in_logs) {
  using namespace std::chrono_literals;
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (!is_terminal && in_logs == InLogs::silent) return;
  const auto began = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  bool has_shown = false;
  for (auto pause = 1500ms; !never_.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = is_terminal ? 250ms : 30'000ms) {
    const std::string line = fmt::format("gpuwait: {} ({}{} s)", printable(doing_),
                                         done_ < 0 ? "" : fmt::format("{:.0f}%, ", 100 * done_),
                                         (std::chrono::steady_clock::now() - began) / 1s);
    // With wrapping off, a narrow terminal cuts the line and it stays one.
    std::cerr << (is_terminal ? "\r\x1b[?7l" + line + "\x1b[K\x1b[?7h" : line + '\n');
    has_shown = true;
  }
  if (has_shown && is_terminal) std::cerr << "\r\x1b[K";
}

}  // namespace gpuwait
