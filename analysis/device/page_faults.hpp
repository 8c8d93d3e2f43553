#pragma once

#include <map>
#include <vector>

#include "analysis/trace_index.hpp"

namespace gpuwait {

// When a kernel waited for managed memory.
struct KernelFaults {
  TimeSet when;
  bool is_certain = true;  // no other kernel of its process ran meanwhile
};

// A record of faults does not name its kernel. It goes to the only one that ran; among several, to the only
// one whose name is known to fault, or else to the only one that is in faults for half of its time; or else
// to none.
std::map<const Op*, KernelFaults> assign_page_faults(const TraceIndex& index);

}  // namespace gpuwait
