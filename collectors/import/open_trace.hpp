#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait {

// Reads a .gpuwait file, an Nsight Systems report or its SQLite export, or a PyTorch profiler JSON,
// compressed or not, whatever its name. The file is untrusted: what comes back has passed check_invariants.
// Anything else is an InputError that names the file and the cause. docs/importing.md describes the formats.
Trace open_trace(const std::filesystem::path& path);

// Which recorded programs of one host become one trace.
enum class Merge : bool { all, simultaneous };

struct NamedTrace {
  std::string name;  // its file's path, and how many other files were merged into it
  Trace trace;
};

// With more ops than this, a report for people needs only some of a job's ranks whole.
inline constexpr std::size_t most_ops_of_ranks = 1'000'000;

// Each path is a file for open_trace(), a folder or an archive of those, a spool folder, a pipe, or "-". The
// ranks of one job become one trace. If all files together have more than `most_ops`, most ranks keep only
// their collectives. Progress, and a note on files that were left out, go to standard error.
std::vector<NamedTrace> open_traces(std::span<const std::string> given, Merge merge,
                                    std::size_t most_ops = SIZE_MAX);

// Throws an InputError unless each range is in some trace.
void require_ranges(std::span<const std::string> ranges, std::span<const NamedTrace> traces);

}  // namespace gpuwait
