#pragma once

#include <iosfwd>
#include <span>

#include "reports/format.hpp"
#include "reports/report.hpp"

namespace gpuwait {

// As tables, one report after another, with the main figures or with `all_metrics` every row.
// As JSON or CSV, one document that holds every row of every report.
void print_summaries(std::ostream& out, std::span<const Report> reports, Format format, bool all_metrics);

}  // namespace gpuwait
