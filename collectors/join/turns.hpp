#pragma once

#include <vector>

#include "collectors/join/executing.hpp"
#include "collectors/join/records.hpp"
#include "collectors/join/roster.hpp"

namespace gpuwait::importing {

struct Turns {
  std::vector<Turn> whole;  // those with both ends in the file, in order of their ends
  BlindStretches blind;
};

// The trace must have its ops. The roster adds the processes that are known only from their turns.
Turns pair_switches(std::vector<SwitchRecord> events, const Trace& trace, Roster& roster);

}  // namespace gpuwait::importing
