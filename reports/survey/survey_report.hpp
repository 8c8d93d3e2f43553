#pragma once

#include <filesystem>
#include <iosfwd>
#include <span>

#include "reports/format.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// The data sheet, from the traces of the survey's experiments.
void print_survey(std::ostream& out, std::span<const Report> experiments, Format format);

// survey.csv and survey.html.
void write_survey_files(std::span<const Report> experiments, const std::filesystem::path& folder);

}  // namespace gpuwait
