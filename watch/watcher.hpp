#pragma once

#include "watch/job_names.hpp"
#include "watch/saves.hpp"

namespace gpuwait {

struct WatchOptions {
  std::vector<std::string> command;
  std::filesystem::path folder;
  JobNames ranges;
  std::optional<Nanos> over;
  Nanos keep{};
  Nanos hang_after{};
  SaveLimits limits;
  std::optional<std::string> metrics;  // a path, with %h, %p and %r
  bool with_stacks = true;
  bool whole_graphs = true;
  std::string version;  // of gpuwait
  Saves::Say say;       // one line
};

// Runs the program with the injection library until it ends, and then ends this process as it did. It throws
// only before the program has started.
[[noreturn]] void watch_program(const WatchOptions& options);

// Has each watcher of the folder save its window, and returns the paths. Throws an InputError if there is no
// watcher, and a RunError if one could not save.
std::vector<std::string> ask_for_saves(const std::filesystem::path& folder);

}  // namespace gpuwait
