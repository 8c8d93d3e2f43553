#include "collectors/import/profiler_values.hpp"

#include <fmt/format.h>

#include <cctype>

#include "trace/invariants.hpp"

namespace gpuwait::importing {

std::optional<std::uint32_t> cupti_id(Number number) {
  return number == std::numeric_limits<std::uint32_t>::max() ? std::nullopt : narrow<std::uint32_t>(number);
}

std::optional<std::uint32_t> nonzero_id(Number number) {
  return number == 0 ? std::nullopt : cupti_id(number);
}

Time checked_time(std::int64_t nanoseconds) {
  const Nanos time{nanoseconds};
  if (time < -time_limit || time > time_limit) {
    throw Defect(fmt::format("the time {} ns is out of range", nanoseconds));
  }
  return Time{time};
}

std::optional<Shape> make_shape(const std::array<Number, 3>& grid, const std::array<Number, 3>& block) {
  Shape shape;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    shape.grid[axis] = narrow<std::uint32_t>(grid[axis]).value_or(0);
    shape.block[axis] = narrow<std::uint32_t>(block[axis]).value_or(0);
    if (shape.grid[axis] == 0 || shape.block[axis] == 0) return std::nullopt;
  }
  return shape;
}

std::optional<CallKind> kind_of_overhead(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto has = [&](std::string_view words) { return lower.find(words) != std::string::npos; };
  if (lower.empty() || has("unknown") || has("undefined")) return std::nullopt;
  if (has("module loading") || has("function loading") || has("compiler") || has("jit ")) {
    return CallKind::module_load;
  }
  return has("command buffer full") ? CallKind::queue_full : CallKind::profiler;
}

}  // namespace gpuwait::importing
