#pragma once

#include <string>

#include "analysis/waits/diagnosis.hpp"

namespace gpuwait {

// What held the op, for a sentence: "behind blocks of batch that run for 1.00 ms and are never evicted".
std::string cause_phrase(const TraceIndex& index, const Instance& instance);

// What to try, with the built-in scenario that shows it. Empty if the evidence suggests nothing.
std::string remedy_for(const Analysis& analysis, const Instance& instance);

// A task and its step, or a name short enough to read.
std::string readable_label(const Trace& trace, const Op& op);

}  // namespace gpuwait
