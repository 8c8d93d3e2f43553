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

// A record of faults does not name its kernel. Of those that ran, names that fault when alone come first,
// then the one that was there for most faults, then the shortest. The fault goes to all that ran under that
// name.
std::map<const Op*, KernelFaults> assign_page_faults(const TraceIndex& index);

}  // namespace gpuwait
