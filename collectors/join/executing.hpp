#pragma once

#include <map>
#include <utility>
#include <vector>

#include "trace/trace.hpp"

namespace gpuwait::importing {

// For each device, the stretches in which context-switch events were lost: in order, without overlap.
using BlindStretches = std::map<DeviceId, std::vector<Interval>>;

struct Executions {
  std::vector<std::pair<OpId, Nanos>> executing;
  std::vector<Gap> gaps;  // as in Trace
};

// A kernel executes during its context's turns, and its gaps are the rest of `ran`. The turns of one device
// must not overlap. A kernel is left out unless it starts and ends in such a turn and no event was lost in
// between: the turns are then not its own (under MPS they are the server's), or not all there.
Executions executions_of(const Trace& trace, const BlindStretches& blind);

}  // namespace gpuwait::importing
