#pragma once

#include <span>
#include <vector>

#include "trace/retiming.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

// Whether a recorded program can lie on the others' timeline: they come from one host, their clocks can be
// matched, and they do not hold the same work twice. A scenario's trace stays apart from any other.
bool joins_timeline(const Trace& trace, std::span<const Trace> others);

// Of two traces that can share a timeline: whether their work overlaps in time, as that of two ranks does.
bool ran_together(const Trace& a, const Trace& b);

// Whether a process ran in both at the same time.
bool hold_the_same_work(const Trace& a, const Trace& b);

// Adds the hardware, ops, calls, ranges, counters and notes of `from`, which has no trials, to `into`, after
// its own. GPUs are matched by UUID. Both traces count from the same zero, unless both have an origin.
void append(Trace& into, const Trace& from);

// What to make of GPUs that have no UUID.
enum class Gpus : bool { by_number, apart };
void append(Trace& into, const Trace& from, const Retiming& retiming, Gpus gpus);

// One or more traces that share a timeline, counted from the earliest of their zeros.
Trace merged(std::vector<Trace> traces);

}  // namespace gpuwait
