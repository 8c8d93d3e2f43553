#pragma once

#include <string>
#include <vector>

#include "scenarios/load/field.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {

// What an [[expect]] table or a figure measures. What it names must exist in one of `mixes`, if there are
// any. `other_keys` are those that the caller reads.
Measure load_measure(const FieldTable& table, std::vector<std::string> other_keys,
                     const std::vector<const Mix*>& mixes);

// The tasks, steps and processes that the table names and none of the mixes has.
std::vector<std::string> absent_from(const FieldTable& table, const std::vector<const Mix*>& mixes);

// Whether the mix has every task, step and process that the measure names.
bool applies_to(const Measure& measure, const Mix& mix);

}  // namespace gpuwait
