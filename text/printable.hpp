#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuwait {

// The width that reports keep to.
inline constexpr std::size_t page_width = 120;

// Safe for a terminal: control characters, direction overrides and bytes that are not UTF-8 are spelled
// out, as in "\x1b". Applying it twice changes nothing more.
std::string printable(std::string_view text);

// The same, except that tabs and line breaks stay.
std::string printable_lines(std::string_view text);

// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);

// Made printable and broken between words at the page's width, ending in a newline. Later lines are indented.
std::string paragraph(std::string_view text, std::size_t indent = 0, std::size_t first_column = 0);

}  // namespace gpuwait
