#include "text/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "text/error.hpp"
#include "text/units.hpp"

namespace gpuwait {
namespace {

constexpr std::size_t longest_written_out = 8000;

// Of the [...] that `text` starts with. A ] that comes first, or closes a [:class:], does not end it.
std::size_t set_length(std::string_view text) {
  std::size_t at = text.starts_with("[^") ? 2 : 1;
  if (text.substr(at).starts_with(']')) ++at;
  for (; at < text.size() && text[at] != ']'; ++at) {
    if (text[at] == '[' && text.substr(at + 1, 1).find_first_of(":.=") == 0)
      at = std::min(text.find(std::string{text[at + 1], ']'}, at + 2), text.size()) + 1;
  }
  return at + 1;
}

// regcomp copies whatever is repeated, so that a{999}{999}{999} would take all the memory there is.
bool is_too_long(const std::string& text) {
  std::size_t size = 0;
  std::size_t last = 0;  // the size of what a repeat would apply to
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < text.size() && size <= longest_written_out; ++at) {
    const char letter = text[at];
    std::size_t copies = letter == '+' ? 2 : 1;
    if (letter == '{') {
      char* end = nullptr;
      copies = std::strtoul(&text[at + 1], &end, 10);
      if (*end == ',') copies = std::max(copies + 1, std::strtoul(end + 1, &end, 10));
      at = end - text.data();
    }
    if (std::string_view("{+*?").find(letter) != std::string_view::npos) {
      const std::size_t more = last * (std::clamp<std::size_t>(copies, 1, longest_written_out) - 1) + 1;
      size += more;
      last += more;
      continue;
    }
    if (letter == '(') open.push_back(size);
    if (letter == '\\') ++at;
    if (letter == '[') at += set_length(std::string_view(text).substr(at)) - 1;
    ++size;
    last = 1;
    if (letter == ')' && !open.empty()) {
      last = size - open.back();
      open.pop_back();
    }
  }
  return size > longest_written_out;
}

}  // namespace

Pattern::Pattern(std::string text, const std::string& place) : text_(std::move(text)) {
  // It would be taken for the letter, and silently match something else.
  if (text_.find("\\d") != std::string::npos)
    throw InputError(fmt::format("{} {}: write [0-9] for a digit", place, text_));
  if (is_too_long(text_)) {
    throw InputError(
        fmt::format("{} {:.100}: with its repeats written out this has more than {} characters; "
                    "use * for a repeat, or a part of the name",
                    place, text_, format_count(longest_written_out)));
  }
  auto compiled = std::make_unique<regex_t>();
  if (const int error = regcomp(compiled.get(), text_.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 200> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    throw InputError(fmt::format(
        "{} {}: this is no regular expression ({}); put \\ before a bracket that is part of the name", place,
        text_, reason.data()));
  }
  compiled_.reset(compiled.release(), [](regex_t* expression) {
    regfree(expression);
    delete expression;
  });
}

bool Pattern::operator()(const std::string& name) const {
  return name.find(text_) != std::string::npos || regexec(compiled_.get(), name.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace gpuwait
