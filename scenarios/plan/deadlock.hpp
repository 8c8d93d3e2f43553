#pragma once

#include <set>
#include <string>

#include "scenarios/scenario.hpp"

namespace gpuwait {

// The events that the task records.
std::set<std::string> events_of(const TaskSpec& task);

// Throws an InputError that names the step, if the mix's events, locks or syncs could never all be served.
// What depends on timing is left to the watchdog.
void check_for_deadlock(const Mix& mix);

}  // namespace gpuwait
