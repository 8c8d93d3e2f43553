#pragma once

#include "trace/trace.hpp"

namespace gpuwait {

// A small trace with a row in every table. data/version-1.gpuwait holds it, so its values must not change.
Trace sample_trace();

}  // namespace gpuwait
