#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// Each writes one file: its header from reports/csv/columns.hpp, then the rows of every report.
void write_ops_csv(std::ostream& out, std::span<const Report> reports);
void write_jobs_csv(std::ostream& out, std::span<const Report> reports);
void write_summary_csv(std::ostream& out, std::span<const Report> reports);
void write_blocks_csv(std::ostream& out, std::span<const Report> reports);
void write_slices_csv(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
