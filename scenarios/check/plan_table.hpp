#pragma once

#include <optional>

#include "reports/document/table.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// What a run would do: a row for each task of each point. With a device, grids are given in blocks. Throws an
// InputError if a command's program is not found.
TextTable plan_table(const Scenario& scenario, const std::optional<Device>& device);

}  // namespace gpuwait
