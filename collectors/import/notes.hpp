#pragma once

#include "trace/trace.hpp"

namespace gpuwait::importing {

// Says what an imported trace lacks and what that limits, where it could matter to this trace.
void add_notes(Trace& trace, bool gpus_matched_by_number);

}  // namespace gpuwait::importing
