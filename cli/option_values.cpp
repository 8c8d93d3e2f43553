#include "cli/option_values.hpp"

#include <fmt/core.h>

#include "scenarios/load/quantity.hpp"
#include "text/error.hpp"

namespace gpuwait {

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

Tolerance tolerance_option(const std::vector<std::string>& words) {
  Tolerance tolerance;
  for (const std::string& word : words) {
    const std::optional<Quantity> quantity = parse_quantity(word);
    if (!quantity || quantity->number < 0 || (quantity->unit != "%" && !in_nanoseconds(*quantity)))
      throw InputError("--tolerance " + word + ": write a percentage or a time, such as 20% or 10us");
    if (quantity->unit == "%") {
      tolerance.share = quantity->number / 100;
    } else {
      tolerance.time = time_option("--tolerance", word);
    }
  }
  if (tolerance.share == 0 && tolerance.time == Nanos{})
    throw InputError(
        "--tolerance: with none at all, nothing could pass; give a percentage or a time above zero");
  return tolerance;
}

}  // namespace gpuwait
