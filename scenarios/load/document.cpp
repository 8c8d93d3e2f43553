#include "scenarios/load/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "scenarios/load/size_limits.hpp"
#include "scenarios/scenario.hpp"
#include "text/error.hpp"
#include "text/spelling.hpp"

namespace gpuwait {
namespace {

std::string line_of(std::string_view text, std::size_t number) {
  for (; number > 1; --number) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

// The parser's own words for these name no cause, and some of its positions are wrong.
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

}  // namespace gpuwait
