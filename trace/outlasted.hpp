#pragma once

#include <string>

namespace gpuwait {

// The note that a trace carries for such a task. The gate looks for it, in released files too.
inline std::string outlasted_note(const std::string& task) {
  return "At some point a job of " + task +
         " was still unfinished when the other tasks had to stop, so its longest latencies are lower bounds.";
}

}  // namespace gpuwait
