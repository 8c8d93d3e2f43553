#pragma once

#include <vector>

#include "collectors/join/id_map.hpp"
#include "collectors/join/records.hpp"

namespace gpuwait::joining {

// Adds the contexts' turns on the GPU, and from them the kernels' executing times and gaps. The trace must
// have its ops and streams. `ids` adds the processes that are known only from their turns.
void add_turns(Records& records, IdMap& ids);

}  // namespace gpuwait::joining
