#include "scenarios/load/quantity.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "text/spelling.hpp"

namespace gpuwait {
namespace {

using Units = std::map<std::string_view, double>;

std::optional<double> scaled(const Quantity& quantity, const Units& units) {
  const auto found = units.find(quantity.unit);
  if (found == units.end()) return std::nullopt;
  return quantity.number * found->second;
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view text) {
  std::string spaced(text);
  // Text pasted from a document has these between a number and its unit.
  for (const std::string_view space : {"\u00a0", "\u202f", "\u2009", "\t"}) {
    for (std::size_t at = 0; (at = spaced.find(space, at)) != std::string::npos;) {
      spaced.replace(at, space.size(), " ");
    }
  }
  spaced.erase(0, spaced.find_first_not_of(" +"));
  Quantity quantity;
  const char* end = spaced.data() + spaced.size();
  const auto [rest, error] = std::from_chars(spaced.data(), end, quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number)) return std::nullopt;
  quantity.unit = plain_word(std::string_view(rest, end));
  // "Gb" is how gigabits are written. It becomes a unit that nothing takes.
  for (const std::string_view bits : {"Kb", "Mb", "Gb", "Tb", "Kib", "Mib", "Gib", "Tib"}) {
    if (std::string_view(rest, end).find(bits) != std::string_view::npos) quantity.unit += " (bits)";
  }
  return quantity;
}

std::optional<double> in_nanoseconds(const Quantity& quantity) {
  // The micro sign and the Greek letter look the same.
  static const Units units{
      {"ns", 1},        {"nsec", 1},       {"nanosecond", 1},    {"nanoseconds", 1},    {"us", 1e3},
      {"\u00b5s", 1e3}, {"\u03bcs", 1e3},  {"usec", 1e3},        {"microsecond", 1e3},  {"microseconds", 1e3},
      {"ms", 1e6},      {"msec", 1e6},     {"millisecond", 1e6}, {"milliseconds", 1e6}, {"s", 1e9},
      {"sec", 1e9},     {"secs", 1e9},     {"second", 1e9},      {"seconds", 1e9},      {"min", 60e9},
      {"minute", 60e9}, {"minutes", 60e9}, {"h", 3600e9},        {"hour", 3600e9},
  };
  return scaled(quantity, units);
}

std::optional<double> in_bytes(const Quantity& quantity) {
  static const Units units{{"", 1},         {"b", 1},        {"byte", 1},     {"bytes", 1},
                           {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},     {"tb", 1e12},
                           {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  return scaled(quantity, units);
}

}  // namespace gpuwait
