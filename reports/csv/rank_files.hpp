#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// A row for each rank's part of each collective, and for each NCCL kernel that is in none.
void write_collectives_csv(std::ostream& out, std::span<const Report> reports);
// A row for each job of each rank.
void write_ranks_csv(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
