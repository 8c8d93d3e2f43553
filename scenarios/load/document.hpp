#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/load/field.hpp"

// Reads TOML files and limits their size, with errors that name the mistakes that users really make.
namespace gpuwait {

// Reads all of an open file. `kind` is "scenario" or "budget".
std::string read_document(std::istream& file, const std::string& path, const std::string& kind);

toml::table parse_document(const std::string& text, const std::string& path);

// A small file can cost a great deal, since its text is read again at every point and in every repeat.
// docs/limits.md lists these limits.
namespace limit {
inline constexpr int toml_depth = 32;
inline constexpr std::size_t parameters = 100;
inline constexpr int items_in_all = 10'000'000;
inline constexpr std::int64_t text_of_points = std::int64_t{16} << 20;
inline constexpr std::int64_t text_of_steps = std::int64_t{256} << 20;
}  // namespace limit

// Call it before the parser, which recurses without limit, once for each part of a dotted key.
void check_toml_depth(std::string_view text, const std::string& place);

// Roughly the length of the table's text, with each $parameter written out.
std::int64_t size_written_out(const FieldTable& table);

void check_size_of_points(const toml::table& document, const std::vector<Bindings>& points);

}  // namespace gpuwait
