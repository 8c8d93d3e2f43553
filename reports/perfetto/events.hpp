#pragma once

#include <iosfwd>
#include <span>

#include "reports/report.hpp"

namespace gpuwait {

// One file in the Trace Event JSON format, which the Perfetto UI opens. docs/reports.md lists its tracks.
void write_perfetto(std::ostream& out, std::span<const Report> reports);

}  // namespace gpuwait
