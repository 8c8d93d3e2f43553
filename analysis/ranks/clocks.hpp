#pragma once

#include <span>
#include <vector>

#include "trace/retiming.hpp"
#include "trace/trace.hpp"

namespace gpuwait {

struct MatchedClock {
  Retiming retiming;           // to the first trace's clock
  std::optional<Nanos> error;  // absent if both have the same clock
  bool is_known = false;       // if not, the retiming is only what the files state
};

// For each of the traces of one job's ranks, from the ends of the collectives that they share. docs/ranks.md
// has the method.
std::vector<MatchedClock> match_clocks(std::span<const Trace> traces);

}  // namespace gpuwait
