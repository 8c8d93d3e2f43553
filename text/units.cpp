#include "text/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>
#include <string_view>

namespace gpuwait {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size >= 999.5) {
    const double step = std::pow(10.0, std::floor(std::log10(size)) - 2);
    return format_count(std::llround(std::round(value / step) * step));
  }
  if (size >= 99.95) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}f}", value, size >= 9.995 ? 1 : 2);
}

// Divides by 1,000 until the value has at most three digits before the point, or the units run out.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  if (unit == units.begin()) return fmt::format("{} {}", std::llround(value), *unit);
  return fmt::format("{} {}", three_digits(value), *unit);
}

}  // namespace

std::string format_time(std::chrono::nanoseconds time) {
  return format_value(static_cast<double>(time.count()), Unit::nanoseconds);
}

std::string format_bytes(std::int64_t bytes) {
  auto value = static_cast<double>(bytes);
  std::string_view unit = "B";
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  if (value == std::floor(value)) return fmt::format("{} {}", format_count(std::llround(value)), unit);
  return fmt::format("{} {}", three_digits(value), unit);
}

std::string format_value(double value, Unit unit) {
  switch (unit) {
    case Unit::nanoseconds:
      return scaled(value, {"ns", "µs", "ms", "s"});
    case Unit::bytes_per_second:
      return scaled(value, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
    case Unit::bytes:
      return scaled(value, {"B", "kB", "MB", "GB", "TB"});
    case Unit::jobs_per_second:
      return three_digits(value) + " jobs/s";
    case Unit::ratio:
      break;
  }
  return three_digits(value);
}

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace gpuwait
