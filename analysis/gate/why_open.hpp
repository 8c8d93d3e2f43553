#pragma once

#include <string>

#include "analysis/gate/check.hpp"

// Why a check is undecided or skipped, and what would decide it.
namespace gpuwait {

inline constexpr const char* overloaded =
    "the task was overloaded or outlasted the others, so this is only a lower bound; give it less work";

// For a figure that some run lacks.
std::string why_absent(RunSet run_set, const Criterion& criterion);

// For one that was measured. `tail` is that of the trace's interval. It sets what more runs can do too.
void explain_interval(Check& check, double tail);
// The same for a program's job_time.
void explain_job_time(Check& check, const Pooled& baseline, const Pooled& checked, double tail);

}  // namespace gpuwait
