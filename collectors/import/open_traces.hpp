#pragma once

#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// Which recorded programs of one host become one trace.
enum class Merge : bool { all, simultaneous };

struct NamedTrace {
  std::string name;  // its file's path, and how many other files were merged into it
  Trace trace;
};

// Each path is a file for open_trace(), or a spool folder.
std::vector<NamedTrace> open_traces(std::span<const std::string> paths, Merge merge);

// Throws an InputError unless each range is in some trace.
void require_ranges(std::span<const std::string> ranges, std::span<const NamedTrace> traces);

}  // namespace gpuwait
