#pragma once

#include <filesystem>

#include "trace/trace.hpp"

// The .gpuwait file. docs/file-format.md describes it.
namespace gpuwait {

// The file is untrusted: what comes back has passed check_invariants. Anything else is an InputError that
// names the file and the cause.
Trace read_trace(const std::filesystem::path& path);

// A place for a trace. Make it before measuring, so that a bad path does not cost a run. The path "-" claims
// standard output.
class TraceOutput {
 public:
  // Throws InputError if no trace could be put there. Leaves nothing on the disk.
  explicit TraceOutput(std::filesystem::path path);

  // The file appears whole or not at all. Throws RunError, and keeps any earlier file, if the write fails or
  // if the trace breaks an invariant and so could not be read back.
  void write(const Trace& trace) const;

 private:
  std::filesystem::path path_;         // as the user wrote it, for messages
  std::filesystem::path destination_;  // absolute, with links followed
};

}  // namespace gpuwait
