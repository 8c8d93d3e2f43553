#pragma once

#include <optional>
#include <string_view>

#include "os/time.hpp"

namespace gpuwait::importing {

// From a JSON number of microseconds, digit by digit: at today's Unix time a double's step is 250 ns. Rounds
// to the nearest nanosecond. Absent if it is no number, or lies beyond time_limit.
std::optional<Nanos> parse_microseconds(std::string_view text);

}  // namespace gpuwait::importing
