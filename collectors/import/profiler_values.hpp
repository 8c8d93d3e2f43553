#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "collectors/join/records.hpp"

// Checked conversions of the numbers and names in a profiler's file.
namespace gpuwait::importing {

using namespace joining;

// Absent if it is negative or too large.
template <class Integer>
std::optional<Integer> narrow(Number number) {
  if (!number || *number < 0 || *number > std::numeric_limits<Integer>::max()) return std::nullopt;
  return static_cast<Integer>(*number);
}

// One of CUPTI's ids. Both -1 and 4294967295 mean that there is none.
std::optional<std::uint32_t> cupti_id(Number number);
// The same, for the ids that count from 1, such as correlations and threads.
std::optional<std::uint32_t> nonzero_id(Number number);

// Throws Defect beyond time_limit, within which sums and differences cannot overflow.
Time checked_time(std::int64_t nanoseconds);

// Absent unless all six sizes are there.
std::optional<Shape> make_shape(const std::array<Number, 3>& grid, const std::array<Number, 3>& block);

// From the name that CUPTI or Nsight gives to an overhead. Absent for one that they call unknown.
std::optional<CallKind> kind_of_overhead(std::string_view name);

}  // namespace gpuwait::importing
