#include "trace/pattern.hpp"

#include <fmt/core.h>

#include <array>

#include "trace/error.hpp"

namespace gpuwait {

Pattern::Pattern(std::string text, const std::string& place) : text_(std::move(text)) {
  // It would be taken for the letter, and silently match something else.
  if (text_.find("\\d") != std::string::npos)
    throw InputError(fmt::format("{} {}: write [0-9] for a digit", place, text_));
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
