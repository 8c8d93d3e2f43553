#pragma once

#include <filesystem>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// Writes the CSV files of docs/output.md in `dir`, which is made if need be. Throws InputError if it cannot;
// no file is replaced until all are written.
void export_csv(std::span<const Report> reports, const std::filesystem::path& dir);

}  // namespace gpuwait
