#pragma once

#include <filesystem>
#include <span>

#include "reports/format.hpp"

namespace gpuwait {

// Writes ops.csv, jobs.csv, summary.csv, blocks.csv and slices.csv in `dir`, which is made if need be.
// Throws InputError if it cannot; no file is replaced until all five are written.
void export_csv(std::span<const Report> reports, const std::filesystem::path& dir);

}  // namespace gpuwait
