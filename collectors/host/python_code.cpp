#include "collectors/host/python_code.hpp"

#include <utf8proc.h>

namespace gpuwait::host {
namespace {

using Lines = std::map<std::int64_t, std::uint32_t>;

// The same in every version.
constexpr Address type_field = 8;
constexpr Address size_field = 16;
constexpr Address bytes_content = 32;
constexpr Address string_state = 32;

// Pairs of bytes: how much code, and how far its line is from the last.
Lines lines_of_3_10(std::span<const std::uint8_t> table, std::int64_t line) {
  Lines lines;
  std::int64_t end = 0;
  for (; table.size() >= 2; table = table.subspan(2)) {
    constexpr std::int8_t no_line = -128;
    if (const auto step = static_cast<std::int8_t>(table[1]); step != no_line) line += step;
    if (table[0] != 0) lines[end += table[0]] = static_cast<std::uint32_t>(line);
  }
  return lines;
}

// Six bits to a byte, the lowest first, and the sign in the lowest bit of all.
std::int64_t signed_varint(std::span<const std::uint8_t> bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; const std::uint8_t byte : bytes.first(std::min<std::size_t>(bytes.size(), 6))) {
    value |= std::uint64_t{byte & 63U} << shift;
    if ((byte & 64U) == 0) break;
    shift += 6;
  }
  const auto size = static_cast<std::int64_t>(value >> 1U);
  return (value & 1U) == 0 ? size : -size;
}

// Each entry begins with the only one of its bytes that has the top bit set, which holds its form and length.
Lines lines_of_later(std::span<const std::uint8_t> table, std::int64_t line) {
  Lines lines;
  std::int64_t end = 0;
  for (std::size_t at = 0; at < table.size(); ++at) {
    if ((table[at] & 128U) == 0) continue;
    const unsigned form = (table[at] >> 3U) & 15U;
    if (form == 11 || form == 12) line += form - 10;
    if (form == 13 || form == 14) line += signed_varint(table.subspan(at + 1));
    // One entry serves all the code of a line.
    if (!lines.empty() && std::cmp_equal(lines.rbegin()->second, line)) lines.erase(end);
    lines[end += 2 * ((table[at] & 7U) + 1)] = static_cast<std::uint32_t>(line);
  }
  return lines;
}

}  // namespace

std::string PythonCode::text_at(Address string) {
  const auto state = memory_->at<std::uint32_t>(string + string_state);
  const std::size_t width = (state >> 2U) & 7U;
  const bool is_compact = (state & 32U) != 0;
  const bool is_ascii = (state & 64U) != 0;
  const Address length = memory_->at(string + size_field);
  if (length > 4096 || (width != 1 && width != 2 && width != 4)) throw TornRead();
  const Address longer_head = layout_->ascii_size + (layout_->minor < 12 ? 24 : 16);
  Address from = string + (is_ascii && is_compact ? layout_->ascii_size : longer_head);
  if (!is_compact) from = memory_->at(from);

  std::string text;
  for (Address at = 0; at < length; ++at) {
    utf8proc_int32_t character = 0;
    memory_->read(from + at * width, std::as_writable_bytes(std::span(&character, 1)).first(width));
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size =
        utf8proc_encode_char(utf8proc_codepoint_valid(character) ? character : 0xFFFD, bytes.data());
    text.append(bytes.begin(), bytes.begin() + size);
  }
  return text;
}

const PythonCode::Known& PythonCode::known(Address code) {
  if (memory_->at(code + type_field) != code_type_) throw TornRead();
  const std::array identity{memory_->at(code + layout_->qualname), memory_->at(code + layout_->filename),
                            memory_->at(code + layout_->linetable),
                            Address{memory_->at<std::uint32_t>(code + layout_->firstlineno)}};
  if (const auto found = known_.find(code); found != known_.end() && found->second.identity == identity)
    return found->second;

  const auto [function, file, line_table, first_line] = identity;
  const Address size = memory_->at(line_table + size_field);
  if (size > Address{1} << 24U) throw TornRead();
  std::vector<std::uint8_t> table(size);
  memory_->read(line_table + bytes_content, std::as_writable_bytes(std::span(table)));
  Known read{.identity = identity,
             .function = {table_->name(text_at(function)), table_->name(text_at(file)),
                          static_cast<std::uint32_t>(first_line)},
             .lines = (layout_->minor == 10 ? lines_of_3_10 : lines_of_later)(
                 table, static_cast<std::int64_t>(first_line))};
  return known_[code] = std::move(read);
}

CodeLine PythonCode::line_of(Address code, Address instruction) {
  const Known& found = known(code);
  const std::int64_t byte = layout_->minor == 10
                                ? 2 * std::int64_t{static_cast<std::int32_t>(instruction)}
                                : static_cast<std::int64_t>(instruction - code - layout_->bytecode);
  CodeLine line = found.function;
  if (byte == -2 || found.lines.empty()) return line;  // it has not begun
  const auto entry = found.lines.upper_bound(byte);
  if (byte < 0 || entry == found.lines.end()) throw TornRead();
  line.line = entry->second;
  return line;
}

}  // namespace gpuwait::host
