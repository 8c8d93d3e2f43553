#include "scenarios/load/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "scenarios/scenario.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

std::string line_of(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

// The parser's own messages for a wrong encoding name no cause, and some of its positions are wrong.
void check_encoding(std::string_view text, const std::string& path) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(path + ": this is UTF-16 or not text at all; it must be TOML, saved as UTF-8");
  }
  const auto refuse = [&](std::size_t at, std::string_view problem) {
    const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
    throw InputError(fmt::format("{}:{}: {}", path, line, problem));
  };
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '\r' && text.substr(at, 2) != "\r\n")
      refuse(at, "a line ends in a lone carriage return; save the file with LF or CRLF line ends");
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) refuse(at, "this line is not UTF-8; save the file as UTF-8");
    at += length;
  }
}

std::string_view remedy_for(const toml::parse_error& error, std::string_view line) {
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (has(error.description(), "redefine"))
    return "Give each key once, and write [[task]] with two brackets.";
  if (has(line, "\u00a0")) return "This line has a no-break space; use an ordinary one.";
  if (std::ranges::count(line, '{') > std::ranges::count(line, '}'))
    return "A table in braces must end on the line where it starts.";
  if (has(error.description(), "inline table") && has(error.description(), "comma"))
    return "In braces, commas go between the keys and not after the last.";
  return R"(Words and values with units need straight quotes, as in block_time = "5us".)";
}

// The length of the string that `text` starts with, quotes included.
std::size_t string_length(std::string_view text) {
  const char quote = text.front();
  const bool multiline = text.starts_with(std::string(3, quote));
  const std::string_view mark = text.substr(0, multiline ? 3 : 1);
  std::size_t at = mark.size();
  while (at < text.size() && !text.substr(at).starts_with(mark))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  return multiline ? std::min(text.find_first_not_of(quote, at), text.size()) : at + 1;
}

// Stops counting once it is past `most`.
std::int64_t size_of(const toml::node& node, const Bindings* bindings, std::int64_t most) {
  const std::string_view text = node.value_or(std::string_view{});
  if (bindings != nullptr && text.starts_with('$')) {
    if (const auto value = bindings->find(std::string(text.substr(1))); value != bindings->end())
      return std::ssize(text) + size_of(*value->second, nullptr, most);
  }
  std::int64_t size = 4 + std::ssize(text);
  if (const toml::array* array = node.as_array()) {
    for (auto element = array->begin(); element != array->end() && size <= most; ++element)
      size += size_of(*element, bindings, most - size);
  } else if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) {
      if (size <= most) size += std::ssize(key.str()) + size_of(value, bindings, most - size);
    }
  }
  return size;
}

}  // namespace

toml::table parse_document(const std::string& text, const std::string& path) {
  check_encoding(text, path);
  check_toml_depth(text, path);
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    const std::string line = line_of(text + '\n', at.line);
    throw InputError(fmt::format("{}:{}:{}: this is not valid TOML: {}\n  {:.200}\n{}", path, at.line,
                                 at.column, error.description(), line, remedy_for(error, line)));
  }
}

std::string read_document(std::istream& file, const std::string& path, const std::string& kind) {
  std::string text(limit::file_bytes + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  if (file.bad()) throw InputError(fmt::format("{}: {}; name a {} file", path, std::strerror(errno), kind));
  if (text.size() > limit::file_bytes)
    throw InputError(fmt::format("{}: a {} file may have at most 1 MiB", path, kind));
  return text;
}

void check_toml_depth(std::string_view text, const std::string& place) {
  int brackets = 0;
  int parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'') at += string_length(text.substr(at)) - 1;
    if (letter == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') --brackets;
    if (letter == '.') ++parts;
    if (letter == '=' || letter == ',' || letter == '\n') parts = 1;
    if (std::max(brackets, parts) <= limit::toml_depth) continue;
    const std::string line = place.starts_with("--set ")
                                 ? ""
                                 : fmt::format(":{}", std::ranges::count(text.substr(0, at), '\n') + 1);
    throw InputError(fmt::format("{:.200}{}: brackets or dotted keys nest more than {} deep; flatten them",
                                 place, line, limit::toml_depth));
  }
}

std::int64_t size_written_out(const FieldTable& table) {
  return size_of(table.node(), table.bindings(), limit::text_of_steps);
}

void check_size_of_points(const toml::table& document, const std::vector<Bindings>& points) {
  std::int64_t left = limit::text_of_points;
  for (const Bindings& point : points) {
    for (const auto& [name, value] : point) left -= std::ssize(name) + size_of(*value, nullptr, left);
    for (const auto& [key, value] : document) {
      if (key != "params" && key != "case") left -= size_of(value, &point, left);
    }
    if (left >= 0) continue;
    FieldTable(document, "", nullptr)
        .fail(
            fmt::format("written out for all its points, the scenario has more than {} of text; shorten it, "
                        "or sweep fewer values",
                        format_bytes(limit::text_of_points)));
  }
}

}  // namespace gpuwait
