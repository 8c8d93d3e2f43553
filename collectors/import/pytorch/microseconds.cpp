#include "collectors/import/pytorch/microseconds.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "trace/invariants.hpp"

namespace gpuwait::importing {
namespace {

bool is_digit(char letter) { return '0' <= letter && letter <= '9'; }

std::string_view take_digits(std::string_view& text) {
  const auto count = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take(std::string_view& text, char letter) {
  const bool there = text.starts_with(letter);
  if (there) text.remove_prefix(1);
  return there;
}

}  // namespace

std::optional<Nanos> parse_microseconds(std::string_view text) {
  const bool negative = take(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take(text, '.') ? take_digits(text) : "";
  std::int8_t exponent = 0;
  if (take(text, 'e') || take(text, 'E')) {
    take(text, '+');
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
  if (whole.empty() || !text.empty()) return std::nullopt;

  const auto digit = [&](std::int64_t place) {
    const auto index = static_cast<std::size_t>(place);
    if (place < 0 || index >= whole.size() + fraction.size()) return 0;
    return (index < whole.size() ? whole[index] : fraction[index - whole.size()]) - '0';
  };
  const std::int64_t places = std::ssize(whole) + exponent + 3;  // those before the nanoseconds' point
  std::int64_t value = 0;
  for (std::int64_t place = 0; place < places; ++place) {
    if (value > time_limit.count() / 10) return std::nullopt;
    value = value * 10 + digit(place);
  }
  if (digit(places) >= 5) ++value;
  if (value > time_limit.count()) return std::nullopt;
  return Nanos{negative ? -value : value};
}

}  // namespace gpuwait::importing
