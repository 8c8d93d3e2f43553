#include "scenarios/load/size_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/error.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

// Of the string that `text` starts with, quotes included.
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
