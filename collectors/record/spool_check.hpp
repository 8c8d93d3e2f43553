#pragma once

#include "collectors/cupti/spool.hpp"

namespace gpuwait {

// A chunk is read as it lay in memory, so a damaged one can hold what its types do not allow. Throws a
// RunError for that, and for numbers with which arithmetic would overflow.
void check_chunk(const SpoolChunk& chunk);

}  // namespace gpuwait
