#pragma once

#include <cstdint>
#include <stdexcept>

#include "trace/trace.hpp"

namespace gpuwait {

// Times lie no further than this from zero (73 years), so the difference of any two fits in 64 bits.
inline constexpr Nanos time_limit{std::int64_t{1} << 61};

// What is wrong with a trace or its file, as a phrase: "op 12: its stream does not exist".
class Defect : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws the first Defect among the things that analyses take for granted: every id names a row, no interval
// is reversed or beyond the limit, gaps and blocks are in order, and all points have the same parameters.
void check_invariants(const Trace& trace);

}  // namespace gpuwait
