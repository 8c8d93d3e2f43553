#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

// The CSV files that tell `gpuwait plot` what to draw. docs/output.md lists their columns.
namespace gpuwait {

void write_streams_csv(std::ostream& out, std::span<const Report> reports);
void write_tails_csv(std::ostream& out, std::span<const Report> reports);
void write_causes_csv(std::ostream& out, std::span<const Report> reports);
void write_highlights_csv(std::ostream& out, std::span<const Report> reports);
void write_shares_csv(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
