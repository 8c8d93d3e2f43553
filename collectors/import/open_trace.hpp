#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// Reads a .gpuwait file, an Nsight Systems SQLite export or a PyTorch profiler JSON, gzipped or not, whatever
// its name. The file is untrusted: what comes back has passed check_invariants. Anything else is an
// InputError that names the file and the cause. docs/importing.md describes the formats.
Trace open_trace(const std::filesystem::path& path);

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
