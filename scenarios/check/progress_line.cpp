#include "scenarios/check/progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "text/printable.hpp"

namespace gpuwait {
namespace {

constexpr const char* wipe_line = "\r\x1b[K";
// A line that wrapped could not be wiped.
constexpr const char* wrapping_off = "\x1b[?7l";
constexpr const char* wrapping_on = "\x1b[?7h";

}  // namespace

ProgressLine::ProgressLine(const Scenario& scenario)
    : scenario_(scenario), terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (terminal_) std::cerr << wipe_line;
}

void ProgressLine::show(const Progress& progress) {
  std::string line =
      fmt::format("{}: point {} of {}", scenario_.source.name, progress.point + 1, scenario_.mixes.size());
  if (terminal_) line += fmt::format(", {:3.0f}%, {}", 100 * progress.share, progress.doing);
  const std::string label = label_of(scenario_.mixes[progress.point].point);
  line = printable(label.empty() ? line : fmt::format("{} ({})", line, label));
  if (line == shown_) return;
  shown_ = line;
  std::cerr << (terminal_ ? fmt::format("{}{}{}{}", wipe_line, wrapping_off, line, wrapping_on)
                          : line + '\n');
}

}  // namespace gpuwait
