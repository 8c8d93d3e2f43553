#include <fmt/format.h>

#include <iostream>

#include "cli/commands.hpp"
#include "scenarios/load/quantity.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace gpuwait {

void say(const std::string& text) { std::cerr << paragraph("gpuwait: " + text, 2); }

Nanos time_option(const std::string& flag, const std::string& text) {
  const std::optional<Quantity> quantity = parse_quantity(text);
  const std::optional<double> nanoseconds = quantity ? in_nanoseconds(*quantity) : std::nullopt;
  if (quantity && quantity->number == 0) return {};
  if (!nanoseconds || *nanoseconds < 0 || *nanoseconds > 1e17) {
    throw InputError(
        fmt::format("{} {}: write a time with its unit, such as 30s, 500ms or 2min", flag, text));
  }
  return Nanos(static_cast<Nanos::rep>(*nanoseconds));
}

std::int64_t size_option(const std::string& flag, const std::string& text) {
  const std::optional<Quantity> quantity = parse_quantity(text);
  const std::optional<double> bytes =
      quantity && !quantity->unit.empty() ? in_bytes(*quantity) : std::nullopt;
  if (!bytes || *bytes < 1 || *bytes > 1e18)
    throw InputError(fmt::format("{} {}: write a size with its unit, such as 500MB or 2GiB", flag, text));
  return static_cast<std::int64_t>(*bytes);
}

}  // namespace gpuwait
