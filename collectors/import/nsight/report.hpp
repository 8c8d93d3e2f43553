#pragma once

#include <filesystem>
#include <string>

#include "collectors/import/input_file.hpp"

// Nsight Systems' own reports, which only nsys can read.
namespace gpuwait::importing {

bool has_report_extension(const std::filesystem::path& path);

bool can_export_reports();

// Has nsys export the report as an SQLite file in `folder`, and returns that file. Without nsys, throws a
// Refusal that gives the command. `name` is what the user calls the report.
std::filesystem::path export_report(const std::string& name, InputFile& report, TemporaryFolder& folder);

}  // namespace gpuwait::importing
