#pragma once

// A small file can stand for a great deal: its text is read again at every point and in every repeat.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/load/field.hpp"

namespace gpuwait {

// docs/limits.md lists these.
namespace limit {
inline constexpr int toml_depth = 32;
inline constexpr std::size_t parameters = 100;
inline constexpr std::int64_t text_of_points = std::int64_t{16} << 20;
inline constexpr std::int64_t text_of_steps = std::int64_t{256} << 20;
}  // namespace limit

// For text that the parser has yet to see: it recurses once for each part of a dotted key, without end.
void check_toml_depth(std::string_view text, const std::string& place);

// About the length of its text, with each $parameter written out.
std::int64_t size_written_out(const FieldTable& table);

void check_size_of_points(const toml::table& document, const std::vector<Bindings>& points);

}  // namespace gpuwait
