#pragma once

#include <filesystem>

#include "collectors/import/profiler_values.hpp"

namespace gpuwait::importing {

// From an SQLite database. Throws Refusal if it is not Nsight Systems' or has no GPU work; for damage, Defect
// or SQLite::Exception.
Records read_nsight(const std::filesystem::path& path);

}  // namespace gpuwait::importing
