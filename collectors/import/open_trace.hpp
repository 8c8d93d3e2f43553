#pragma once

#include <filesystem>

#include "trace/trace.hpp"

namespace gpuwait {

// Reads a .gpuwait file, an Nsight Systems SQLite export or a PyTorch profiler JSON, gzipped or not, whatever
// its name. The file is untrusted: what comes back has passed check_invariants. Anything else is an
// InputError that names the file and the cause. docs/importing.md describes the formats.
Trace open_trace(const std::filesystem::path& path);

}  // namespace gpuwait
