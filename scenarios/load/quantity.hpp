#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuwait {

// A number and what follows it: "5 µs" is {5, "µs"}.
struct Quantity {
  double number = 0;
  std::string unit;  // as plain_word() spells it
};

std::optional<Quantity> parse_quantity(std::string_view text);

// Each is absent if the unit is not of its kind.
std::optional<double> in_nanoseconds(const Quantity& quantity);
std::optional<double> in_bytes(const Quantity& quantity);

}  // namespace gpuwait
