#include "text/printable.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace gpuwait {
namespace {

struct Character {
  std::size_t bytes = 1;
  std::optional<std::int32_t> code;  // absent for a byte that begins no valid character
};

Character first_character(std::string_view text) {
  std::int32_t code = 0;
  const utf8proc_ssize_t bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return bytes > 0 ? Character{static_cast<std::size_t>(bytes), code} : Character{};
}

// Control characters, line and paragraph separators, and whatever overrides the direction of text.
bool is_control(std::int32_t code) {
  constexpr std::array categories{UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_ZL, UTF8PROC_CATEGORY_ZP};
  constexpr std::array directions{UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_LRO, UTF8PROC_BIDI_CLASS_RLE,
                                  UTF8PROC_BIDI_CLASS_RLO, UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
                                  UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI, UTF8PROC_BIDI_CLASS_PDI};
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  return std::ranges::count(categories, property.category) > 0 ||
         std::ranges::count(directions, property.bidi_class) > 0;
}

std::string spell_out(std::string_view text, std::string_view kept) {
  if (std::ranges::all_of(text, [](char each) { return each >= ' ' && each <= '~'; }))
    return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character character = first_character(text);
    const bool keep = kept.find(text.front()) != std::string_view::npos;
    if (character.code && (keep || !is_control(*character.code))) {
      result += text.substr(0, character.bytes);
    } else if (character.bytes == 1) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      result += fmt::format("\\u{:04x}", character.code.value_or(0));
    }
    text.remove_prefix(character.bytes);
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return spell_out(text, ""); }

std::string printable_lines(std::string_view text) { return spell_out(text, "\t\r\n"); }

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += static_cast<std::size_t>(utf8proc_charwidth(character.code.value_or('?')));
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string paragraph(std::string_view text, std::size_t indent, std::size_t first_column) {
  constexpr std::string_view blanks = " \t\r\n";
  std::string result;
  std::size_t column = first_column;
  for (std::size_t start = text.find_first_not_of(blanks); start != std::string_view::npos;) {
    std::size_t end = text.find_first_of(blanks, start);
    // A number stays on the line of the word after it, which is usually its unit.
    if (end != std::string_view::npos && text[end] == ' ' && text[end - 1] >= '0' && text[end - 1] <= '9') {
      end = text.find_first_of(blanks, end + 1);
    }
    const std::string word = printable(text.substr(start, end - start));
    const std::size_t width = display_width(word);
    if (!result.empty() && column + 1 + width > page_width) {
      result += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (!result.empty()) {
      result += ' ';
      ++column;
    }
    result += word;
    column += width;
    start = text.find_first_not_of(blanks, end);
  }
  return result + '\n';
}

}  // namespace gpuwait
