#pragma once

#include "os/time.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::file {

// Undoes `delta = time - base` for a delta from an untrusted file. The result is within the time limit, so it
// can be the next base.
inline Time after(Time base, Nanos delta) {
  if (delta < Time{-time_limit} - base || delta > Time{time_limit} - base) {
    throw Defect("a time is out of range");
  }
  return base + delta;
}

}  // namespace gpuwait::file
