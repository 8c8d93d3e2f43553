#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/metrics/reading.hpp"
#include "trace/question.hpp"

namespace gpuwait {

enum class Outcome : std::uint8_t { pass, fail, undecided, skipped };

std::string_view name_of(Outcome outcome);

// One expectation at one point.
struct Verdict {
  std::size_t expectation = 0;   // its place in Question::expectations
  std::optional<PointId> point;  // absent if the expectation applies to none
  Outcome outcome = Outcome::undecided;
  std::optional<Reading> reading;
  std::string reason;  // why it is undecided or skipped

  bool operator==(const Verdict&) const = default;
};

// Pass if the whole interval is within the bounds, fail if it is wholly outside them. A value that has no
// interval is judged by itself; an interval that lacks a bound is open on that side, as is a lower bound.
Outcome judge(const Reading& reading, const Expectation& expectation);

}  // namespace gpuwait
