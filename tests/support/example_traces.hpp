#pragma once

#include "tests/support/trace_builder.hpp"

namespace gpuwait::test {

// Two points, block_time=100us and block_time=1ms, with threads=1024 at both. At each, 400 jobs of the
// high-priority task "urgent" wait 1/400 to 400/400 of a block, beside one 1 s job of "batch".
// On its own, "urgent" waits 5 µs. Its kernel runs for 5 µs.
Trace priority_sweep();

// Tasks "a" and "b", in processes of the same names, take ten turns each of 2 ms with 150 µs between turns.
// Each runs one kernel, which executes for 20 ms and lasts 40.7 ms.
Trace two_processes_taking_turns();

}  // namespace gpuwait::test
