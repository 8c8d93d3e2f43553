#include "text/printable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace gpuwait {
namespace {

struct CodeRange {
  std::uint32_t first;
  std::uint32_t last;
};

constexpr auto controls =
    std::to_array<CodeRange>({{0x00, 0x1F}, {0x7F, 0x9F}, {0x2028, 0x202E}, {0x2066, 0x2069}});
// Combining marks, joiners and variation selectors.
constexpr auto zero_width = std::to_array<CodeRange>({{0x300, 0x36F},
                                                      {0x1AB0, 0x1AFF},
                                                      {0x1DC0, 0x1DFF},
                                                      {0x200B, 0x200F},
                                                      {0x20D0, 0x20FF},
                                                      {0xFE00, 0xFE0F},
                                                      {0xFE20, 0xFE2F}});
// East Asian scripts and emoji. wcwidth would need a UTF-8 locale, which containers often lack.
constexpr auto double_width = std::to_array<CodeRange>({{0x1100, 0x115F},
                                                        {0x2E80, 0xA4CF},
                                                        {0xAC00, 0xD7A3},
                                                        {0xF900, 0xFAFF},
                                                        {0xFE30, 0xFE6F},
                                                        {0xFF00, 0xFF60},
                                                        {0xFFE0, 0xFFE6},
                                                        {0x1F300, 0x1FAFF},
                                                        {0x20000, 0x3FFFD}});

bool among(std::span<const CodeRange> ranges, std::uint32_t code) {
  return std::ranges::any_of(ranges,
                             [code](CodeRange range) { return range.first <= code && code <= range.last; });
}

struct Character {
  std::size_t bytes = 1;
  std::optional<std::uint32_t> code;  // absent for a byte that begins no valid character
};

Character first_character(std::string_view text) {
  const std::uint32_t lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {1, lead};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t bytes = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < bytes) return {};
  std::uint32_t code = lead & (0x7FU >> bytes);
  for (const char each : text.substr(1, bytes - 1)) {
    const std::uint32_t byte = static_cast<unsigned char>(each);
    if ((byte & 0xC0U) != 0x80) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least.at(bytes - 2) || surrogate || code > 0x10FFFF) return {};
  return {bytes, code};
}

std::string spell_out(std::string_view text, std::string_view kept) {
  if (std::ranges::all_of(text, [](char each) { return each >= ' ' && each <= '~'; }))
    return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character character = first_character(text);
    const bool keep = kept.find(text.front()) != std::string_view::npos;
    if (character.code && (keep || !among(controls, *character.code))) {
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
    const std::uint32_t code = character.code.value_or('?');
    if (!among(zero_width, code)) width += among(double_width, code) ? 2 : 1;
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
